"""The `subtype_search` job."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cams.jobs.kind import Conclusion, Inputs, Kind
from cams.reading.outcome import read_outcome
from cams.search.family_documents import FollowUp
from cams.search.folder import save_search
from cams.search.follow_up import families_of, family_stage, nested_of, nested_stage
from cams.search.pages import write_report
from cams.search.parameters import SearchParameters
from cams.search.result import SearchResult
from cams.search.summary import summarise
from cams.search.supplied import supplied_groups
from cams_core.arrays import Bools, Ints
from cams_core.cohort import Cohort
from cams_core.findings import Findings
from cams_core.prognosis.nested import NestedCrossValidation
from cams_core.search import SubtypeSearch
from cams_core.stages import Arrays, Stage, State


class SearchPlan:
    def __init__(self, inputs: Inputs, parameters: SearchParameters) -> None:
        self.dataset, self.parameters = inputs.dataset, parameters.resolved()
        outcome, self.outcome = read_outcome(self.dataset, self.parameters)
        groups = supplied_groups(
            self.dataset, parameters, parameters.groups, parameters.patient_groups
        )
        self.cohort = Cohort(self.dataset.values, outcome)
        # The folds are scored even without a follow-up, so that a later job can do it.
        self.folds = NestedCrossValidation(self.cohort, parameters.seed)
        self.search = SubtypeSearch(self.cohort, self.parameters, groups, self.folds.labelings())
        ranking = Stage("ranking", "Ranking subtypes", 0.01, lambda _: 0, lambda *_: {}, self._rank)
        self.stages = [*self.search.stages, ranking]
        if parameters.follow_up:
            self.stages += [
                nested_stage(self.folds, _fold_choices),
                family_stage(self.cohort, parameters.leading_families, self._searched),
            ]

    def _rank(self, state: State, parts: Sequence[Arrays]) -> Arrays:
        findings = self.search.findings(state)
        # Choices are made before ranking, which has seen the held-out outcomes.
        chosen = self.folds.choices(self.search.bystander_scores(state))
        rows = np.append(np.argsort(findings.proposal), -1)[chosen]
        return findings.arrays() | {"fold_choices": rows}

    def _searched(self, state: State, prefix: str = "") -> SearchResult:
        """The result without its follow-up."""
        arrays = dict(state["ranking"])
        fold_choices = arrays.pop("fold_choices")
        findings = Findings.from_arrays(arrays)
        parameters = self.parameters.model_dump(mode="json")
        parameters["min_patients"] = self.parameters.smallest_subtype(len(self.dataset.sample_ids))
        summary = summarise(
            findings, self.cohort, self.outcome, self.dataset.reading, parameters, prefix
        )
        return SearchResult(summary, findings, self.dataset, fold_choices, self.cohort)

    def result(self, state: State, prefix: str) -> SearchResult:
        result = self._searched(state, prefix)
        if self.parameters.follow_up:
            families, result.models = families_of(state, result)
            result.follow_up = FollowUp(honest=nested_of(state), families=families)
        return result

    def write(self, state: State, folder: Path, prefix: str) -> Conclusion:
        result = self.result(state, prefix)
        write_search(result, folder)
        return Conclusion(result.verdict, result.summary.sentence)


def _fold_choices(state: State) -> tuple[Bools, Ints]:
    return state["ranking"]["members"], state["ranking"]["fold_choices"]


def write_search(result: SearchResult, folder: Path) -> None:
    """Every file of a search's result folder, but for the dataset."""
    save_search(result, folder)
    write_report(result, folder / "report.html")


SUBTYPE_SEARCH = Kind("subtype_search", SearchParameters, SearchPlan)
