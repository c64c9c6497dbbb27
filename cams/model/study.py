"""The prognostic model of a subtype or the whole cohort, and its patients' held-out risks."""

from dataclasses import dataclass

import numpy as np

from cams.model.documents import PatientRisk, Prognosis, SignatureGene
from cams.model.measures import accuracy, roc, survival_comparison
from cams.model.portable import ModelInteraction
from cams.reading.dataset import Dataset
from cams.reading.outcome import OutcomeChoice, OutcomeReading
from cams.wording import counted
from cams_core.arrays import Bools, Floats, Ints
from cams_core.cohort import Cohort
from cams_core.once import once
from cams_core.outcome import Outcome
from cams_core.outcome_names import Method
from cams_core.prognosis.accuracy import concordance
from cams_core.prognosis.added import CrossFitting
from cams_core.prognosis.blend import fit_blend
from cams_core.prognosis.fitting import LeftOut, Tuned, as_fitted, left_out, tune
from cams_core.prognosis.folds import FOLD_DEPENDENCE
from cams_core.prognosis.lasso import Lasso, LassoSignature
from cams_core.prognosis.models import Fitted
from cams_core.prognosis.nested import outer_folds

_STRONGEST = 100


@dataclass
class GroupModel:
    """A subtype, or the whole cohort, with the model that its prognosis and its export share.

    Attributes:
        members: Shape (patients,); all true for the whole cohort.
        verdict: What the search's tests say of the group.
        folds_agreeing: The outer folds that chose this group or one like it.
        gene_ids: The id of each prepared gene.
        symbols: The symbol of each, or None.
        interaction: What its export carries of the search's programs.
    """

    cohort: Cohort
    members: Bools
    subtype_id: str
    verdict: str
    folds_agreeing: int
    seed: int
    choice: OutcomeChoice
    reading: OutcomeReading
    dataset: Dataset
    gene_ids: np.ndarray
    symbols: np.ndarray
    interaction: ModelInteraction | None = None
    method: Method = "lasso"

    @property
    def is_cohort(self) -> bool:
        return bool(self.members.all())

    @property
    def patients(self) -> Ints:
        """The members who are tested."""
        return self.cohort.tested[self.members[self.cohort.tested]]

    @property
    def outcome(self) -> Outcome:
        return self.cohort.outcome.take(self.patients)

    @once
    def _lasso(self) -> tuple[Lasso, Tuned]:
        lasso = Lasso(self.cohort.prepared.values, self.cohort.outcome, self.patients)
        return lasso, tune(lasso, self.seed)

    @once
    def fitted(self) -> Fitted | None:
        """None if there are too few events, or no gene has any bearing on them."""
        if not self.outcome.enough:
            return None
        if self.method == "lasso":
            fitted = as_fitted(*self._lasso)
        else:
            values = self.cohort.prepared.values
            fitted = fit_blend(values, self.cohort.outcome, self.patients, self.seed)
        return fitted if len(fitted.signature.genes) else None

    @property
    def crossing(self) -> CrossFitting:
        """For the whole cohort, these are the folds of the nested cross-validation."""
        cohort, folds = self.cohort, outer_folds(self.outcome, self.seed)
        return CrossFitting(
            cohort.prepared.values, cohort.outcome, self.patients, folds, self.method, self.seed
        )

    @once
    def fold_fits(self) -> list[Fitted]:
        return self.crossing.fits()

    def _left_out(self, fitted: Fitted) -> tuple[Ints, LeftOut]:
        """The patients in some order, each under a model that did not see them."""
        if self.method == "lasso":
            return self._lasso[0].patients, left_out(self.cohort.prepared.values, *self._lasso)
        outcome, scores = self.outcome, self.crossing.scores(self.fold_fits)
        kept = [
            np.isin(fitted.signature.genes, one.genes[_by_strength(one)[:_STRONGEST]])
            for one in (fit.signature for fit in self.fold_fits)
        ]
        risk, adjusted = outcome.family.risk(scores), self.crossing.adjusted(self.fold_fits)
        poor = risk >= outcome.family.poor_from(outcome.values)
        return self.patients, LeftOut(risk, poor, adjusted, np.mean(kept, axis=0))

    def prognosis(self) -> Prognosis:
        family = self.outcome.family
        document = Prognosis(
            subtype_id=self.subtype_id,
            model=family.regression,
            method=self.method,
            risk_scale=family.risk_scale,
            patients=len(self.outcome.values),
            events=family.event_count(self.outcome.values),
            folds_agreeing=self.folds_agreeing,
        )
        if (fitted := self.fitted) is None:
            document.unavailable = self._reason()
            return document

        patients, left = self._left_out(fitted)
        outcome = self.cohort.outcome.take(patients)
        risk, poor, adjusted = left.risk, left.poor, left.adjusted
        if self.method == "lasso":
            chosen = "The penalty was" if self.is_cohort else "The subtype and the penalty were"
            document.caveat = (
                f"{chosen} chosen on the same data, so the leave-one-out figure, the curves and "
                "their p-value are optimistic."
            )
            document.same_data = accuracy(concordance(adjusted, outcome), family, FOLD_DEPENDENCE)
        else:
            found = concordance(adjusted, outcome, self.crossing.folds)
            document.held_out = accuracy(found, family, FOLD_DEPENDENCE)
        document.penalty = fitted.penalty
        document.signature = self._signature(fitted.signature, left.selected)
        document.roc = roc(adjusted, outcome)
        document.survival = survival_comparison(poor, outcome)
        time = np.full(len(risk), np.nan) if outcome.time is None else outcome.time
        document.risks = [
            PatientRisk(
                sample=self.dataset.sample_ids[patients[i]],
                risk=risk[i],
                group="poor" if poor[i] else "good",
                outcome=outcome.values[i],
                time=time[i] if np.isfinite(time[i]) else None,
            )
            for i in np.argsort(patients)
        ]
        if not fitted.informative:
            document.notes.append(
                "In cross-validation it did no better than a model without genes, so the "
                "signature is probably noise. Held-out figures can then lie well below 0.5."
            )
        if fitted.side:
            inside = fitted.side.rule.scores(self.cohort.prepared.values, patients) > 0
            document.notes.append(
                f"The genes' effects differ in a group of {counted(int(inside.sum()), 'patient')}. "
                "The coefficients are those of the others; the exported model has both."
            )
        if poor.all() or not poor.any():
            document.notes.append(f"Every patient falls in the {document.risks[0].group} group.")
        if outcome.covariates is not None or outcome.strata is not None:
            document.notes.append(
                "The model adjusts for the covariates and strata; risks hold them at their means."
            )
        return document

    def _reason(self) -> str:
        outcome = self.outcome
        if outcome.enough:
            return "No gene varies with the outcome among these patients, so there is no model."
        have = f"{counted(len(outcome.values), 'patient')} with an outcome"
        if (events := outcome.family.event_count(outcome.values)) is not None:
            have += f" and {counted(events, 'event')}"
        needs = outcome.family.needs
        return f"Too few for a prognosis: the subtype has {have}, and a model needs {needs}."

    def _signature(self, signature: LassoSignature, selected: Floats) -> list[SignatureGene]:
        standardised = signature.coefficients * signature.deviations
        return [
            SignatureGene(
                gene=self.gene_ids[signature.genes[i]],
                symbol=self.symbols[signature.genes[i]],
                coefficient=signature.coefficients[i],
                standardised=standardised[i],
                selected=selected[i],
            )
            for i in _by_strength(signature)
        ]


def _by_strength(signature: LassoSignature) -> Ints:
    return np.argsort(-np.abs(signature.coefficients * signature.deviations), kind="stable")
