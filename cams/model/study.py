"""The prognostic model inside one subtype, and its leave-one-out figures."""

from dataclasses import dataclass

import numpy as np

from cams.model.documents import PatientRisk, Prognosis, SignatureGene
from cams.model.measures import accuracy, roc, survival_comparison
from cams.model.portable import ModelInteraction
from cams.reading.dataset import Dataset
from cams.reading.outcome import OutcomeChoice, OutcomeReading
from cams.wording import counted
from cams_core.arrays import Bools, Floats
from cams_core.cohort import Cohort
from cams_core.once import once
from cams_core.outcome import Outcome
from cams_core.prognosis.accuracy import concordance
from cams_core.prognosis.fitting import Tuned, left_out, tune
from cams_core.prognosis.lasso import Lasso, LassoSignature
from cams_core.prognosis.nested import FOLD_DEPENDENCE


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

    @property
    def is_cohort(self) -> bool:
        return bool(self.members.all())

    @once
    def lasso(self) -> Lasso:
        patients = self.cohort.tested[self.members[self.cohort.tested]]
        return Lasso(self.cohort.prepared.values, self.cohort.outcome, patients)

    @once
    def tuned(self) -> Tuned | None:
        """None if there are too few events, or no gene has any bearing on them."""
        if not self.outcome.enough:
            return None
        tuned = tune(self.lasso, self.seed)
        return tuned if len(tuned.signature.genes) else None

    @property
    def outcome(self) -> Outcome:
        """That of the members who are tested."""
        return self.cohort.outcome.take(self.cohort.tested[self.members[self.cohort.tested]])

    def prognosis(self) -> Prognosis:
        family = self.outcome.family
        document = Prognosis(
            subtype_id=self.subtype_id,
            model=family.regression,
            risk_scale=family.risk_scale,
            patients=len(self.outcome.values),
            events=family.event_count(self.outcome.values),
            folds_agreeing=self.folds_agreeing,
        )
        if self.tuned is None:
            document.unavailable = self._reason()
            return document

        outcome, left = (
            self.lasso.outcome,
            left_out(self.cohort.prepared.values, self.lasso, self.tuned),
        )
        risk, poor, adjusted = left.risk, left.poor, left.adjusted
        chosen = "The penalty was" if self.is_cohort else "The subtype and the penalty were"
        document.caveat = (
            f"{chosen} chosen on the same data, so this figure, the curves and their p-value are "
            "optimistic. Quote the figure from nested cross-validation."
        )
        document.penalty = self.tuned.penalty
        document.same_data = accuracy(concordance(adjusted, outcome), family, FOLD_DEPENDENCE)
        document.signature = self._signature(self.tuned.signature, left.selected)
        document.roc = roc(adjusted, outcome)
        document.survival = survival_comparison(poor, outcome)
        time = np.full(len(risk), np.nan) if outcome.time is None else outcome.time
        document.risks = [
            PatientRisk(
                sample=self.dataset.sample_ids[self.lasso.patients[i]],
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
            for i in np.argsort(-np.abs(standardised), kind="stable")
        ]
