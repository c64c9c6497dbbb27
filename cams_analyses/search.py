"""The `subtype_search` job."""

from collections.abc import Sequence
from pathlib import Path

from cams_analyses.kind import Conclusion, Inputs, Kind
from cams_analyses.search_parameters import SearchParameters
from cams_analyses.supplied import supplied_groups
from cams_core.cohort import Cohort
from cams_core.search import SubtypeSearch
from cams_core.stages import Stage, State
from cams_io.outcome import read_outcome
from cams_io.search.result import SearchResult
from cams_io.search.summary import summarise


class SearchPlan:
    def __init__(self, inputs: Inputs, parameters: SearchParameters) -> None:
        self.dataset, self.parameters = inputs.dataset, parameters.resolved()
        outcome, self.outcome = read_outcome(self.dataset, self.parameters)
        groups = supplied_groups(
            self.dataset, parameters, parameters.groups, parameters.patient_groups
        )
        self.cohort = Cohort(self.dataset.values, outcome)
        self.search = SubtypeSearch(self.cohort, self.parameters, groups)

    @property
    def stages(self) -> Sequence[Stage]:
        return self.search.stages

    def result(self, state: State, prefix: str) -> SearchResult:
        findings = self.search.findings(state)
        parameters = self.parameters.model_dump(mode="json")
        parameters["min_patients"] = self.parameters.smallest_subtype(len(self.dataset.sample_ids))
        summary = summarise(
            findings, self.cohort, self.outcome, self.dataset.reading, parameters, prefix
        )
        return SearchResult(summary, findings, self.dataset, self.cohort)

    def write(self, state: State, folder: Path, prefix: str) -> Conclusion:
        result = self.result(state, prefix)
        write_search(result, folder)
        return Conclusion(result.verdict, result.summary.sentence)


def write_search(result: SearchResult, folder: Path) -> None:
    """Every file of a search's result folder, but for the dataset."""
    result.save(folder)


SUBTYPE_SEARCH = Kind("subtype_search", SearchParameters, SearchPlan)
