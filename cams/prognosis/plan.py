"""The `prognosis` job: the prognostic model of any subtype of a finished search."""

from typing import Literal

from cams.jobs.kind import Inputs, Kind
from cams.model.documents import NestedAccuracy, Prognosis
from cams.model.export import export_model
from cams.model.measures import spelled
from cams.model.parameters import named_model
from cams.model.portable import SubtypeModel
from cams.prognosis.documents import PrognosisSummary
from cams.prognosis.parameters import PrognosisParameters
from cams.prognosis.result import PrognosisResult
from cams.reading.study_column import as_searched
from cams.search.follow_up import fit_seconds, leave_one_out_seconds, nested_stage
from cams.search.plan import FOLLOWS_SEARCH
from cams.search.result import SearchResult
from cams_core.errors import InputError
from cams_core.prognosis.folds import FOLDS
from cams_core.prognosis.nested import NestedCrossValidation
from cams_core.stages import Output, Stage, State


class PrognosisPlan:
    def __init__(self, inputs: Inputs, parameters: PrognosisParameters) -> None:
        search: SearchResult | None = inputs.source
        if search is None:
            raise InputError("A prognosis needs 'subtype_id' or 'source_job_id'.")
        if (
            as_searched(inputs.dataset, search.summary.reading).sample_ids
            != search.dataset.sample_ids
        ):
            raise InputError(
                "A prognosis is built on the search's own dataset. Other patients need a "
                "validation."
            )
        self.search, self.study = search, search.group_model(parameters.subtype)
        seconds = fit_seconds(search.cohort) + leave_one_out_seconds(search.cohort)
        documents = {"prognosis": Prognosis, "model": SubtypeModel}
        label = "Fitting the prognosis"
        self.stages = [Stage("fit", label, seconds, lambda _: 1, self._fit, documents=documents)]
        if search.follow_up is None:
            folds = NestedCrossValidation(search.cohort, self.study.seed)
            chosen = search.findings.subtypes.members, search.fold_choices
            self.stages.append(nested_stage(folds, lambda _: chosen))

    def _fit(self, state: State, index: int) -> Output:
        return {"prognosis": self.study.prognosis(), "model": export_model(self.study)}

    def result(self, state: State) -> PrognosisResult:
        prognosis, follow_up = state["fit"]["prognosis"], self.search.follow_up
        nested = follow_up.honest if follow_up else state["nested"]["accuracy"]
        verdict, sentence = self._conclude(prognosis, nested)
        summary = PrognosisSummary(
            verdict=verdict,
            sentence=sentence,
            outcome=self.search.summary.outcome.column,
            honest=nested,
            prognosis=prognosis,
        )
        return PrognosisResult(summary, self.search.dataset, [state["fit"]["model"]])

    def _conclude(
        self, prognosis: Prognosis, nested: NestedAccuracy
    ) -> tuple[Literal["predictive", "not_shown", "too_few"], str]:
        if prognosis.unavailable:
            return "too_few", prognosis.unavailable
        figure, parts = nested.subtype, [nested.sentence]
        if self.study.is_cohort:
            figure = nested.whole_cohort_everyone
            parts = [f"Held-out patients are predicted with {spelled(figure)}."] if figure else []
        elif 2 * prognosis.folds_agreeing > FOLDS:
            parts.append(
                f"{prognosis.folds_agreeing} of {FOLDS} folds chose this subtype or its like."
            )
        else:
            figure = None
            parts.append(
                f"That figure says little of {prognosis.subtype_id}, which (or its like) was "
                f"chosen by {prognosis.folds_agreeing} of {FOLDS} folds. Only an independent "
                "cohort can judge it."
            )
        if self.study.verdict == "none":
            parts.append("The search's tests do not support an association here.")
        if prognosis.same_data:
            parts.append(
                f"The leave-one-out figure, {prognosis.same_data.value:.2f}, was chosen on the "
                "same data and is optimistic."
            )
        shown = figure is not None and figure.low > 0.5 and self.study.verdict != "none"
        return "predictive" if shown else "not_shown", " ".join(parts)


PROGNOSIS = Kind(
    "Prognosis",
    PrognosisParameters,
    PrognosisPlan,
    PrognosisResult,
    lambda parameters: f"Prognosis of {named_model(parameters, 'the best subtype')}",
    FOLLOWS_SEARCH,
)
