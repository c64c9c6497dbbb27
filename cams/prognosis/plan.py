"""The `prognosis` job: the prognostic model of a finished search's cohort or of any subtype."""

from itertools import islice

import numpy as np

from cams.jobs.kind import Inputs, Kind
from cams.model.documents import Prognosis
from cams.model.export import export_model
from cams.model.parameters import named_model
from cams.model.portable import SubtypeModel
from cams.model.remark.appraising import Analysed, appraise
from cams.model.remark.documents import Appraisal
from cams.model.remark.parameters import MOST_SIGNATURES
from cams.model.remark.risks import check_risk_time
from cams.prognosis.conclusion import conclude
from cams.prognosis.documents import PrognosisSummary
from cams.prognosis.parameters import PrognosisParameters
from cams.prognosis.result import PrognosisResult
from cams.reading.study_column import as_searched
from cams.search.documents import COHORT
from cams.search.follow_up import fit_seconds, leave_one_out_seconds, nested_stage
from cams.search.plan import FOLLOWS_SEARCH
from cams.search.programs.scoring import signature_scores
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
        self.search, self.parameters = search, parameters
        self.study = search.group_model(parameters.subtype)
        check_risk_time(parameters.risk_time, self.study.outcome)
        searched = islice(search.summary.parameters.get("signatures", {}).items(), MOST_SIGNATURES)
        self.signatures, self.notes = signature_scores(
            parameters.signatures or dict(searched), search.dataset
        )
        fits = 1 + FOLDS * (1 if search.cohort.outcome.covariates is None else 2)
        seconds = fits * fit_seconds(search.cohort) + leave_one_out_seconds(search.cohort)
        documents = {"prognosis": Prognosis, "model": SubtypeModel, "appraisal": Appraisal}
        label = "Fitting the prognosis"
        self.stages = [Stage("fit", label, seconds, lambda _: 1, self._fit, documents=documents)]
        if search.follow_up is None:
            method = search.group_model(COHORT).method
            folds = NestedCrossValidation(search.cohort, self.study.seed, method)
            chosen = search.findings.subtypes.members, search.fold_choices
            self.stages.append(nested_stage(folds, lambda _: chosen))

    def _fit(self, state: State, index: int) -> Output:
        prognosis = self.study.prognosis()
        appraisal = Appraisal() if prognosis.unavailable else self._appraise(prognosis)
        return {"prognosis": prognosis, "model": export_model(self.study), "appraisal": appraisal}

    def _appraise(self, prognosis: Prognosis) -> Appraisal:
        study = self.study
        tested = np.isin(np.arange(len(study.members)), study.cohort.tested)
        steps = {"With an outcome and any covariates": tested, "In the subtype": study.members}
        notes = [
            "Each patient's gene score comes from a model that did not see them. The folds share "
            "patients, so its p-values are a little too small."
        ]
        if not study.is_cohort:
            notes.append("The subtype was chosen on these outcomes, so its tables are optimistic.")
        return appraise(
            Analysed(study.dataset, study.reading, study.cohort.outcome, steps),
            study.crossing.held_out(study.fold_fits),
            np.array([patient.group == "poor" for patient in prognosis.risks]),
            self.signatures,
            self.parameters,
            notes + self.notes,
        )

    def result(self, state: State) -> PrognosisResult:
        fit, follow_up = state["fit"], self.search.follow_up
        nested = follow_up.honest if follow_up else state["nested"]["accuracy"]
        summary = PrognosisSummary(
            **dict(fit["appraisal"]),
            **conclude(self.study, fit["prognosis"], nested, fit["appraisal"].added_value),
            outcome=self.search.summary.outcome.column,
            tested=self.search.summary.outcome,
            reading=self.search.summary.reading,
            honest=nested,
            prognosis=fit["prognosis"],
        )
        return PrognosisResult(summary, self.search.dataset, [fit["model"]])


PROGNOSIS = Kind(
    "Prognosis",
    PrognosisParameters,
    PrognosisPlan,
    PrognosisResult,
    lambda parameters: f"Prognosis of {named_model(parameters, 'the best subtype')}",
    FOLLOWS_SEARCH,
)
