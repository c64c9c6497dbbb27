"""Applying a subtype's model to new patients."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from cams.model.portable import ModelGene, SubtypeModel, WeightedGene
from cams.validation.documents import GeneMatch, PlacedPatient, Prediction
from cams.wording import counted, listing
from cams_core.arrays import Bools, Floats
from cams_core.errors import InputError
from cams_core.outcome_families import BY_RISK_SCALE
from cams_core.placement.model import LEAST_SHARE, LinearScore
from cams_core.placement.scaling import MIN_COHORT, Reference, to_discovery_scale

_LEAST_PATIENT_SHARE = 0.2
_SURE = 0.9

_SCALING_NOTES = {
    "aligned": "The values were shifted or stretched against the discovery cohort's, and were "
    "aligned with it patient by patient.",
    "cohort": "Each gene was standardised within the new cohort. This assumes a mix of patients "
    "like the discovery cohort's.",
}


def model_values(genes: Sequence[ModelGene], gene_ids: Sequence[str], values: Floats) -> Floats:
    """These genes' rows of a matrix, matched by id; NaN for those that it lacks."""
    row_of = {gene: row for row, gene in enumerate(gene_ids)}
    rows = np.array([row_of.get(gene.gene, -1) for gene in genes], int)
    found = np.full((len(rows), values.shape[1]), np.nan)
    found[rows >= 0] = values[rows[rows >= 0]]
    return np.where(np.isfinite(found), found, np.nan)


class Placement:
    """New patients under a model. Creating it refuses data that the model cannot be used on.

    Attributes:
        z: The markers, the signature and the anchors by patients, on the discovery scale.
        p_member: Each patient's probability of being a member.
        scores: The risk before its link function; NaN where there is none.
    """

    def __init__(
        self,
        model: SubtypeModel,
        values: Floats,
        gene_ids: Sequence[str],
        sample_ids: Sequence[str],
        scaling: Literal["auto", "discovery", "cohort"] = "auto",
    ) -> None:
        self.model, self.sample_ids = model, sample_ids
        self.genes: list[ModelGene] = [*model.markers, *model.signature, *model.scale.anchors]
        markers, weighted = len(model.markers), len(model.markers) + len(model.signature)
        self.markers, self.signature = slice(markers), slice(markers, weighted)
        self.values = model_values(self.genes, gene_ids, values)
        if model.membership:
            self._check(model.markers, self.values[self.markers], "marker", gene_ids)
        else:
            self._check(model.signature, self.values[self.signature], "signature", gene_ids)

        self.reference = Reference(
            np.array([gene.mean for gene in self.genes]),
            np.array([gene.sd for gene in self.genes]),
            np.arange(len(self.genes)) >= weighted,
            model.patients,
            model.scale.drift,
            model.scale.misfit,
        )
        self.z, self.scaling = to_discovery_scale(self.values, self.reference, scaling)

        self.p_member: Floats = np.ones(len(sample_ids))
        self.scores: Floats = np.full(len(sample_ids), np.nan)
        if model.membership:
            rule = _score(model.markers, model.membership.intercept)
            if (bare := rule.share(self.z) < _LEAST_PATIENT_SHARE).any():
                raise InputError(
                    "Nearly all of the model's marker genes are missing or constant in "
                    f"{listing(np.array(sample_ids)[bare])}. Leave such samples out."
                )
            self.p_member = rule.p_member(self.z)
        if model.risk:
            self.scores = _score(model.signature, model.risk.intercept, markers).linear_predictor(
                self.z
            )

    @property
    def members(self) -> Bools:
        return self.p_member >= 0.5

    @property
    def risk(self) -> Floats:
        risk = self.model.risk
        return BY_RISK_SCALE[risk.scale].risk(self.scores) if risk else self.scores

    @property
    def poor(self) -> Bools:
        return self.risk >= (self.model.risk.threshold if self.model.risk else np.inf)

    def prediction(self) -> Prediction:
        model, risk, members, poor = self.model, self.risk, self.members, self.poor
        known = np.isfinite(self.values[: self.signature.stop])
        absent = known.sum(axis=1) == 0
        genes = GeneMatch(
            markers=len(model.markers),
            markers_missing=int(absent[self.markers].sum()),
            signature=len(model.signature),
            signature_missing=int(absent[self.signature].sum()),
            missing=list(dict.fromkeys(self.genes[i].gene for i in np.flatnonzero(absent))),
        )
        rated = np.isfinite(risk)
        patients = [
            PlacedPatient(
                sample=sample,
                subtype_id=model.subtype_id,
                member=bool(members[i]),
                risk=risk[i] if rated[i] else None,
                risk_group=("poor" if poor[i] else "good") if rated[i] and members[i] else None,
                confidence=max(self.p_member[i], 1 - self.p_member[i]),
                p_member=self.p_member[i],
                genes_missing=int((~known[:, i]).sum()),
            )
            for i, sample in enumerate(self.sample_ids)
        ]
        return Prediction(
            subtype_id=model.subtype_id,
            risk_scale=model.risk.scale if model.risk else None,
            scaling=self.scaling,
            genes=genes,
            notes=self._notes(genes, int((~rated).sum())),
            patients=patients,
        )

    def _notes(self, genes: GeneMatch, unrated: int) -> list[str]:
        notes = [_SCALING_NOTES[self.scaling]] if self.scaling in _SCALING_NOTES else []
        if len(self.sample_ids) < MIN_COHORT:
            notes.append(
                "So few patients cannot reveal a batch effect on single genes. The answer assumes "
                "that they were measured and normalised as the discovery cohort was."
            )
        if genes.missing:
            notes.append(
                f"Missing here: {genes.markers_missing} of {counted(genes.markers, 'marker')} and "
                f"{genes.signature_missing} of {counted(genes.signature, 'signature gene')}."
            )
        if self.model.risk is None:
            notes.append("The subtype had too few events for a prognosis, so there are no risks.")
        elif unrated:
            notes.append(
                f"No risk for {counted(unrated, 'patient')}: most of the signature is missing."
            )
        if self.model.membership and self.model.membership.accuracy < _SURE:
            notes.append(
                "The subtype's edge is blurred: even in the discovery cohort, the model places "
                f"only {self.model.membership.accuracy:.0%} of held-out patients rightly."
            )
        if self.model.verdict == "none":
            notes.append("The search that found this subtype did not support it.")
        return notes

    @staticmethod
    def _check(
        genes: Sequence[WeightedGene], values: Floats, role: str, gene_ids: Sequence[str]
    ) -> None:
        if not genes:
            raise InputError("This model has neither markers nor a signature.")
        present = np.isfinite(values).sum(axis=1) > 0
        share = _score(genes, 0).share(np.where(present, 0, np.nan)[:, None])[0]
        if share < LEAST_SHARE:
            absent = [gene.gene for gene, here in zip(genes, present, strict=True) if not here]
            raise InputError(
                f"Too few of the model's genes are left: {len(absent)} of its "
                f"{counted(len(genes), role + ' gene')} are missing, and the rest carry "
                f"{share:.0%} of the weight where {LEAST_SHARE:.0%} is needed. Genes are matched "
                f"by id: missing are {listing(absent, 3)}, and the new data have ids such as "
                f"{listing(gene_ids[:3])}."
            )


def _score(genes: Sequence[WeightedGene], intercept: float, first: int = 0) -> LinearScore:
    weights, centres = np.array([(gene.weight, gene.centre) for gene in genes]).T
    return LinearScore(first + np.arange(len(genes)), weights, centres, intercept)
