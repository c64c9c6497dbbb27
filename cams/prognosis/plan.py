"""The `prognosis` job: the prognostic model of any subtype of a finished search."""

from pathlib import Path
from typing import Literal

from cams.jobs.kind import Conclusion, Inputs, Kind
from cams.model.documents import NestedAccuracy, Prognosis
from cams.model.export import export_model
from cams.model.measures import spelled
from cams.prognosis.documents import PrognosisResult
from cams.prognosis.figures import write_report
from cams.prognosis.parameters import PrognosisParameters
from cams.search.follow_up import (
    fit_seconds,
    leave_one_out_seconds,
    nested_of,
    nested_stage,
    packed,
)
from cams.search.result import SearchResult
from cams.search.tables import write_prognoses
from cams_core.errors import InputError
from cams_core.prognosis.folds import FOLDS
from cams_core.prognosis.nested import NestedCrossValidation
from cams_core.stages import Arrays, Stage, State


class PrognosisPlan:
    def __init__(self, search: SearchResult, subtype_id: str | int) -> None:
        self.search, self.study = search, search.group_model(subtype_id)
        seconds = fit_seconds(search.cohort) + leave_one_out_seconds(search.cohort)
        self.stages = [Stage("prognosis", "Fitting the prognosis", seconds, lambda _: 1, self._fit)]
        if search.follow_up is None:
            folds = NestedCrossValidation(search.cohort, self.study.seed)
            chosen = search.findings.subtypes.members, search.fold_choices
            self.stages.append(nested_stage(folds, lambda _: chosen))

    def _fit(self, state: State, index: int) -> Arrays:
        study = self.study
        return {"prognosis": packed(study.prognosis()), "model": packed(export_model(study))}

    def result(self, state: State) -> PrognosisResult:
        prognosis = Prognosis.model_validate_json(state["prognosis"]["prognosis"].tobytes())
        honest = self.search.follow_up.honest if self.search.follow_up else nested_of(state)
        verdict, sentence = self._conclude(prognosis, honest)
        return PrognosisResult(
            verdict=verdict,
            sentence=sentence,
            outcome=self.search.summary.outcome.column,
            honest=honest,
            prognosis=prognosis,
        )

    def _conclude(
        self, prognosis: Prognosis, honest: NestedAccuracy
    ) -> tuple[Literal["predictive", "not_shown", "too_few"], str]:
        if prognosis.unavailable:
            return "too_few", prognosis.unavailable
        figure, parts = honest.subtype, [honest.sentence]
        if self.study.is_cohort:
            figure = honest.whole_cohort_everyone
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

    def write(self, state: State, folder: Path, prefix: str) -> Conclusion:
        result = self.result(state)
        (folder / "result.json").write_text(result.model_dump_json(), "utf-8")
        write_prognoses([result.prognosis], folder)
        (folder / "models").mkdir()
        model = folder / "models" / f"{self.study.subtype_id}.json"
        model.write_bytes(state["prognosis"]["model"].tobytes().strip())
        write_report(result, folder / "report.html")
        return Conclusion(result.verdict, result.sentence)


def _plan(inputs: Inputs, parameters: PrognosisParameters) -> PrognosisPlan:
    if inputs.source is None:
        raise InputError("A prognosis needs 'subtype_id' or 'source_job_id'.")
    dataset = inputs.source.dataset
    if inputs.dataset.sample_ids != dataset.sample_ids:
        raise InputError(
            "A prognosis is built on the search's own dataset. Other patients need a validation."
        )
    return PrognosisPlan(SearchResult.load(inputs.source.folder, dataset), parameters.subtype)


PROGNOSIS = Kind("prognosis", PrognosisParameters, _plan)
