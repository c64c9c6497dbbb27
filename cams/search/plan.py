"""The subtype search as a kind of job."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from cams.jobs.kind import Follows, Inputs, Kind, Submitted
from cams.jobs.preview import Preview, preview_of
from cams.reading.outcome_coding import read_outcome
from cams.reading.study_column import with_study_column
from cams.search.cohort_model import cohort_stage, strongest_genes
from cams.search.documents import SearchSummary, SubtypeName
from cams.search.enrichment import GeneSets
from cams.search.family_documents import FollowUp
from cams.search.follow_up import family_stage, nested_stage
from cams.search.parameters import SearchParameters
from cams.search.preview import search_statement
from cams.search.programs.describing import Describer
from cams.search.programs.documents import ProgramSummary
from cams.search.programs.signatures import measured_signatures
from cams.search.result import SearchResult
from cams.search.studies.evidence import LEFT_OUT, StudyEvidence, left_out_stages
from cams.search.summary import summarise
from cams.search.supplied import supplied_groups, supplied_splits
from cams.search.tables import kept_names
from cams.search.treatment.arms import read_arms
from cams.search.treatment.describing import describe_treatment
from cams_core.arrays import Bools, Ints
from cams_core.cohort import Cohort
from cams_core.errors import InputError
from cams_core.findings import Findings
from cams_core.flat import flattened, from_tree, unflattened
from cams_core.prognosis.nested import NestedCrossValidation
from cams_core.programs.stages import Hypotheses
from cams_core.search import SubtypeSearch
from cams_core.stages import Arrays, Output, State, single
from cams_core.treatment.stages import TreatmentSearch


class SearchPlan:
    def __init__(self, inputs: Inputs, parameters: SearchParameters) -> None:
        self.dataset, self.prefix = (
            with_study_column(inputs.dataset, parameters.study),
            inputs.prefix,
        )
        self.parameters = parameters.resolved()
        self.arms = None
        if parameters.treatment is None:
            outcome, self.outcome = read_outcome(self.dataset, self.parameters)
        else:
            self.arms = read_arms(self.dataset, self.parameters, parameters)
            outcome, self.outcome = self.arms.adjusted, self.arms.outcome_reading
        groups = supplied_groups(
            self.dataset, parameters, parameters.groups, parameters.patient_groups
        )
        self._given, self._groups = inputs.dataset, groups
        studies = None if self.dataset.studies is None else pd.factorize(self.dataset.studies)[0]
        self.cohort = Cohort(self.dataset.comparable_values, outcome, studies=studies)
        if self.dataset.gene_sets:  # Refuses sets that match no gene.
            GeneSets(self.dataset.gene_sets, *kept_names(self.dataset, self.cohort))
        # The folds are scored even without a follow-up, so that a later job can do it.
        self.folds = NestedCrossValidation(self.cohort, parameters.seed, parameters.cohort_model)
        self.search = SubtypeSearch(
            self.cohort, self.parameters, groups, self.folds.labelings(), self._hypotheses(groups)
        )
        self.treatment = self.arms and TreatmentSearch(
            self.cohort,
            self.arms.outcome,
            self.arms.codes,
            self.parameters,
            len(groups) + len(self._signatures),
        )
        self.stages = [
            *self.search.stages,
            *(self.treatment.stages if self.treatment else []),
            single("ranking", "Ranking subtypes", 0.3, self._rank),
            *left_out_stages(self.cohort, self.parameters, self.search.stages),
            single("summary", "Ranking subtypes", 0.2, self._summarise, {"summary": SearchSummary}),
        ]
        if parameters.follow_up:
            self.stages += [
                nested_stage(self.folds, _fold_choices),
                family_stage(self.cohort, parameters.leading_families, self._searched),
                cohort_stage(self.cohort, self._searched),
            ]

    @property
    def preview(self) -> Preview:
        dataset, own = self.dataset, (self._groups, [one.name for one in self._signatures])
        statement = search_statement(dataset, self.parameters, self.outcome, self.arms, *own)
        # Patients of no study, or of too small a one, have left the dataset already.
        tested = np.isin(self._given.sample_ids, np.take(dataset.sample_ids, self.cohort.tested))
        notes = dataset.reading.notes[len(self._given.reading.notes) :]
        notes += self.outcome.notes + self._notes
        return preview_of(self._given, tested, statement, notes, self.outcome.events)

    def _hypotheses(self, groups: Mapping[str, Bools]) -> Hypotheses:
        dataset, lists = self.dataset, self.parameters.signatures
        names = kept_names(dataset, self.cohort) if lists else (np.zeros(0), np.zeros(0))
        self._signatures, self._notes = measured_signatures(lists, *names)
        return Hypotheses(
            self._signatures,
            supplied_splits(dataset, self.parameters.groups, groups),
            self.cohort.studies,
            treatment=self.arms is not None,
        )

    def _rank(self, state: State) -> Arrays:
        findings = self.search.findings(state)
        if self.treatment:
            findings = replace(findings, treatment=self.treatment.findings(state))
        # Choices are made before ranking, which has seen the held-out outcomes.
        chosen = self.folds.choices(self.search.fold_scores(state))
        rows = np.append(np.argsort(findings.proposal), -1)[chosen]
        return flattened({"findings": findings, "fold_choices": rows})

    def _summarise(self, state: State) -> Output:
        findings = from_tree(Findings, unflattened(state["ranking"])["findings"])
        programs, treatment = ProgramSummary(), None
        if findings.programs:
            names = kept_names(self.dataset, self.cohort)
            describer = Describer(
                findings.programs, self.cohort, self.dataset, self.outcome, *names, self.prefix
            )
            programs = describer.summary(
                [signature.name for signature in self._signatures],
                self.dataset.gene_sets or self.parameters.signatures,
                self.parameters.alpha,
            )
            if findings.treatment and self.arms:
                arms = self.arms.reading
                treatment = describe_treatment(
                    findings.treatment, arms, describer, programs.programs
                )
        parameters = self.parameters.model_dump(mode="json")
        parameters["min_patients"] = self.parameters.smallest_subtype(len(self.dataset.sample_ids))
        summary = summarise(
            findings,
            programs,
            self.cohort,
            self.outcome,
            self.dataset.reading,
            parameters,
            self.prefix,
        )
        summary.notes += self._notes
        if findings.programs and self.dataset.studies is not None and programs.stories:
            summary.across_studies = StudyEvidence(
                findings.programs,
                self.cohort,
                list(self.dataset.studies.unique()),
                state[LEFT_OUT]["p_differs"],
                self.parameters.alpha,
            ).of_stories(programs, self.prefix)
        summary.treatment = treatment
        return {"summary": summary}

    def _searched(self, state: State) -> SearchResult:
        """The result without its follow-up."""
        ranking, summary = unflattened(state["ranking"]), state["summary"]["summary"]
        findings = from_tree(Findings, ranking["findings"])
        return SearchResult(summary, self.dataset, self.cohort, findings, ranking["fold_choices"])

    def result(self, state: State) -> SearchResult:
        result = self._searched(state)
        if self.parameters.follow_up:
            families, result.models = (state["families"].get(k, []) for k in ("families", "models"))
            whole = state["cohort_model"]["model"]
            result.models = [*result.models, whole]
            result.follow_up = FollowUp(
                honest=state["nested"]["accuracy"],
                families=families,
                cohort_genes=strongest_genes(whole),
            )
        return result


def _fold_choices(state: State) -> tuple[Bools, Ints]:
    return state["ranking"]["findings.subtypes.members"], state["ranking"]["fold_choices"]


def _named_search(parameters: Submitted) -> str | None:
    job_id, subtype_id = parameters.get("source_job_id"), parameters.get("subtype_id")
    named = SubtypeName.of(subtype_id).prefix if subtype_id else job_id
    if job_id not in (None, named):
        raise InputError("subtype_id names a subtype of another job than source_job_id.")
    return named


SUBTYPE_SEARCH = Kind(
    "Subtype search",
    SearchParameters,
    SearchPlan,
    SearchResult,
    lambda parameters: f"Subtype search: {parameters['outcome']}",
)

FOLLOWS_SEARCH = Follows(SUBTYPE_SEARCH, _named_search)
"""For the kinds whose `subtype_id` or `source_job_id` names a search."""
