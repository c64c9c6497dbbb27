"""The prognostic model inside one subtype, and its leave-one-out figures."""

from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from cams.model.documents import PatientRisk, Prognosis, SignatureGene
from cams.model.measures import (
    RISK_SCALES,
    accuracy,
    as_risk,
    poor_from,
    roc,
    survival_comparison,
)
from cams.search.documents import COHORT
from cams.wording import counted
from cams_core.inference.verdicts import FAMILY_JACCARD
from cams_core.labelings import MIN_CLASS
from cams_core.outcome import OutcomeKind
from cams_core.overlap import jaccard
from cams_core.prognosis.accuracy import beyond_covariates, concordance
from cams_core.prognosis.fitting import Tuned, leave_one_out, left_out_scores, tune
from cams_core.prognosis.lasso import Lasso, Signature
from cams_core.prognosis.nested import FOLD_DEPENDENCE

if TYPE_CHECKING:
    from cams.search.result import SearchResult

_MODELS: dict[OutcomeKind, Literal["logistic", "cox", "linear"]] = {
    "binary": "logistic",
    "survival": "cox",
    "continuous": "linear",
}


class GroupModel:
    """A subtype, or the whole cohort, with the model that its prognosis and its export share."""

    def __init__(self, result: "SearchResult", subtype_id: str | int) -> None:
        self.result, self.cohort = result, result.cohort
        self.index = result.index(subtype_id)
        self.subtype_id = COHORT if self.index < 0 else result.subtype_id(self.index)
        self.members = result.members(subtype_id)
        self.seed: int = result.summary.parameters["seed"]
        self._tested = self.cohort.group(self.members).patients

    @cached_property
    def lasso(self) -> Lasso:
        patients = self.cohort.tested[self._tested]
        return Lasso(self.cohort.prepared.values, self.cohort.outcome, patients)

    @cached_property
    def tuned(self) -> Tuned | None:
        """None if there are too few events, or no gene has any bearing on them."""
        if not self._enough:
            return None
        tuned = tune(self.lasso, self.seed)
        return tuned if len(tuned.signature.genes) else None

    @property
    def _enough(self) -> bool:
        return bool(self.cohort.design.observed.enough(self._tested)[0])

    def prognosis(self) -> Prognosis:
        kind, events = self.cohort.design.kind, int(self.cohort.design.events[self._tested].sum())
        document = Prognosis(
            subtype_id=self.subtype_id,
            model=_MODELS[kind],
            risk_scale=RISK_SCALES[kind],
            patients=len(self._tested),
            events=None if kind == "continuous" else events,
            folds_agreeing=self._folds_agreeing(),
        )
        if self.tuned is None:
            document.unavailable = self._reason(events)
            return document

        outcome = self.lasso.outcome
        refits = leave_one_out(self.lasso, self.tuned.penalty, self.tuned.fit)
        scores = left_out_scores(self.cohort.prepared.values, self.lasso, refits)
        risk = as_risk(scores, document.risk_scale)
        poor, adjusted = risk >= poor_from(outcome), beyond_covariates(scores, outcome)
        chosen = "The penalty was" if self.index < 0 else "The subtype and the penalty were"
        document.caveat = (
            f"{chosen} chosen on the same data, so this figure, the curves and their p-value are "
            "optimistic. Quote the honest figure."
        )
        document.penalty = self.tuned.penalty
        document.same_data = accuracy(concordance(adjusted, outcome), kind, FOLD_DEPENDENCE)
        document.signature = self._signature(self.tuned.signature, refits)
        document.roc = roc(adjusted, outcome)
        document.survival = survival_comparison(poor, outcome)
        time = np.full(len(risk), np.nan) if outcome.time is None else outcome.time
        document.risks = [
            PatientRisk(
                sample=self.result.dataset.sample_ids[self.lasso.patients[i]],
                risk=risk[i],
                group="poor" if poor[i] else "good",
                outcome=outcome.values[i],
                time=time[i] if np.isfinite(time[i]) else None,
            )
            for i in np.argsort(self.lasso.patients)
        ]
        if not self.tuned.informative:
            document.notes.append(
                "In cross-validation no penalty did better than a model without genes, so the "
                "signature is probably noise. Leaving one out can then give figures well below 0.5."
            )
        if poor.all() or not poor.any():
            document.notes.append(f"Every patient falls in the {document.risks[0].group} group.")
        if self.lasso.terms:
            document.notes.append(
                "The model adjusts for the covariates and strata; risks hold them at their means."
            )
        return document

    @property
    def verdict(self) -> str:
        """What the search's tests say of this group."""
        if self.index >= 0:
            return str(self.result.subtypes["verdict"].iloc[self.index])
        found, alpha = self.result.findings, self.result.summary.parameters["alpha"]
        return "associated" if max(found.p_any, found.p_association[-1]) <= alpha else "none"

    def _folds_agreeing(self) -> int:
        rows = self.result.fold_choices
        chosen = self.result.findings.subtypes.members[rows[rows >= 0]]
        return int((jaccard(chosen, self.members) >= FAMILY_JACCARD).sum()) if len(chosen) else 0

    def _reason(self, events: int) -> str:
        if self._enough:
            return "No gene varies with the outcome among these patients, so there is no model."
        have = f"{counted(len(self._tested), 'patient')} with an outcome"
        needs = f"{2 * MIN_CLASS} patients"
        if self.cohort.design.kind == "binary":
            needs = f"{MIN_CLASS} patients of each class"
        elif self.cohort.design.kind == "survival":
            needs += f" and {MIN_CLASS} events"
        if self.cohort.design.kind != "continuous":
            have += f" and {counted(events, 'event')}"
        return f"Too few for a prognosis: the subtype has {have}, and a model needs {needs}."

    def _signature(self, signature: Signature, refits: list[Signature]) -> list[SignatureGene]:
        kept = np.concatenate([refit.genes for refit in refits])
        standardised = signature.coefficients * signature.deviations
        return [
            SignatureGene(
                gene=self.result.gene_ids[signature.genes[i]],
                symbol=self.result.symbols[signature.genes[i]],
                coefficient=signature.coefficients[i],
                standardised=standardised[i],
                selected=(kept == signature.genes[i]).sum() / len(refits),
            )
            for i in np.argsort(-np.abs(standardised), kind="stable")
        ]
