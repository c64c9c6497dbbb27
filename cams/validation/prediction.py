"""Applying a subtype's model to new patients, each on their own."""

from collections.abc import Sequence

import numpy as np

from cams.model.calibration import ModelValues
from cams.model.logarithms import with_log_offset
from cams.model.portable import SubtypeModel, WeightedGene
from cams.reading.dataset import Dataset
from cams.reading.options import option
from cams.validation.documents import GeneMatch, PlacedPatient, Prediction
from cams.wording import counted, listing
from cams_core.arrays import Bools, Floats
from cams_core.errors import InputError
from cams_core.outcome_families import BY_RISK_SCALE
from cams_core.placement.model import LEAST_SHARE
from cams_core.placement.scaling import MIN_COHORT, cohort_differs

_SURE = 0.9
_CALIBRATE = (
    f"validate the model in a reference cohort of at least {MIN_COHORT} unselected patients from "
    "this platform, and use the calibrated model that the validation exports"
)


def _least_share(model: SubtypeModel) -> float:
    """Of the markers' weight. An interaction's test is valid however blurred the sides are, and a
    reference cohort has fixed the boundary for the markers that its platform has."""
    return LEAST_SHARE / 2 if model.interaction and model.calibration else LEAST_SHARE


def _least_risk_share(model: SubtypeModel) -> float:
    """Of the signature's weight. A blend spreads it over genes that stand in for one another, and
    two platforms seldom share half of them."""
    blend = model.risk and model.risk.limit
    return LEAST_SHARE / 2 if blend and model.calibration else LEAST_SHARE


def _check_genes(model: SubtypeModel, dataset: Dataset, seen: ModelValues) -> None:
    """Refuse a dataset in which too few of the model's genes can be used."""
    reading, usable = dataset.reading, seen.known.sum(axis=1) > 0
    if reading.format == "array" and model.searched and model.array_rows != reading.genes_in_file:
        raise InputError(
            "An array has no gene ids, and this one does not have the rows of an array that was "
            "searched. Give a data frame whose index names the genes."
        )
    role, genes = ("marker", model.markers) if model.membership else ("signature", model.signature)
    if not genes:
        raise InputError("This model has neither markers nor a signature.")
    score, ids = seen.score(genes), dataset.gene_ids
    share, found = score.share(np.where([usable, seen.matched.found], 0, np.nan).T)
    least = _least_share(model) if model.membership else _least_risk_share(model)
    if share >= least:
        return
    if found >= least and not seen.matched.comparable[score.genes].all():
        raise InputError(f"Here the model's genes have other probes. To use them, {_CALIBRATE}.")
    absent = [gene.gene for gene, here in zip(genes, usable[score.genes], strict=True) if not here]
    raise InputError(
        f"Too few of the model's genes are left: {len(absent)} of its "
        f"{counted(len(genes), role + ' gene')} are missing, and the rest carry {share:.0%} of the "
        f"weight where {least:.0%} is needed. Missing are {listing(absent, 3)}, and the new "
        f"data have ids such as {listing(ids[:3])}. To match another platform by symbol, read both "
        "cohorts with an annotation table."
    )


class Placement:
    """New patients under a model. Creating it refuses data in which nobody can be placed.

    Attributes:
        placed: Shape (samples,): who has enough markers, and values on the model's scale.
        p_member: Each patient's probability of being a member; NaN if not placed.
        scores: The risk before its link function; NaN where there is none.
    """

    def __init__(
        self, model: SubtypeModel, dataset: Dataset, align: bool = True, on_scale: bool = False
    ) -> None:
        """`on_scale` says that the dataset as a whole is known to be on the model's scale."""
        self.model, self.dataset = model, dataset
        self.seen = seen = ModelValues(model, dataset, align)
        _check_genes(model, dataset, seen)
        self._off_scale = seen.off_scale & (not on_scale)
        self.placed: Bools = ~self._off_scale
        self.p_member: Floats = np.ones(len(self.placed))
        self.scores: Floats = np.full(len(self.placed), np.nan)
        if model.membership:
            rule = seen.score(model.markers, model.membership.intercept)
            self.placed &= rule.share(seen.z) >= _least_share(model)
            self.p_member = rule.p_member(seen.z)
        if risk := model.risk:
            signature = seen.score(risk.signature, risk.intercept, risk.limit)
            self.scores = signature.linear_predictor(seen.z, _least_risk_share(model))
            if side := risk.side:
                rule = seen.score(side.rule, side.intercept, risk.limit)
                self.scores += seen.score(side.difference, 0, risk.limit).difference(seen.z, rule)
                self.scores[rule.share(seen.z) < _least_risk_share(model)] = np.nan
        if not self.placed.any():
            raise InputError(" ".join(self._unplaced()))
        self.p_member[~self.placed] = self.scores[~self.placed] = np.nan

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
        weighted = [*model.markers, *model.signature]
        rows, absent = self.seen.rows(weighted), self._absent(weighted)
        genes = GeneMatch(
            markers=len(model.markers),
            markers_missing=len(self._absent(model.markers)),
            signature=len(model.signature),
            signature_missing=len(self._absent(model.signature)),
            missing=list(dict.fromkeys(absent)),
            by_symbol=(self.seen.matched.by_symbol & self.seen.matched.comparable)[rows].sum(),
        )
        rated, gaps = np.isfinite(risk), (~self.seen.known[rows]).sum(axis=0)
        patients = [
            PlacedPatient(
                sample=sample,
                subtype_id=model.subtype_id,
                member=bool(members[i]) if placed else None,
                risk=risk[i] if rated[i] else None,
                risk_group=("poor" if poor[i] else "good") if rated[i] and members[i] else None,
                confidence=max(self.p_member[i], 1 - self.p_member[i]) if placed else None,
                p_member=self.p_member[i] if placed else None,
                genes_missing=gaps[i],
            )
            for i, (sample, placed) in enumerate(
                zip(self.dataset.sample_ids, self.placed, strict=True)
            )
        ]
        return Prediction(
            subtype_id=model.subtype_id,
            risk_scale=model.risk.scale if model.risk else None,
            scaling="cohort"
            if model.calibration
            else "aligned"
            if self.seen.aligned.any()
            else "discovery",
            genes=genes,
            notes=self._unplaced() + self._notes(genes, int((self.placed & ~rated).sum())),
            patients=patients,
        )

    def _absent(self, genes: Sequence[WeightedGene]) -> list[str]:
        here = self.seen.known[self.seen.rows(genes)].sum(axis=1) > 0
        return [gene.gene for gene, known in zip(genes, here, strict=True) if not known]

    def _unplaced(self) -> list[str]:
        samples, reasons = np.array(self.dataset.sample_ids), []
        if (off := self._off_scale).any():
            reasons.append(
                f"No answer for {listing(samples[off], 3)}, whose values are not on the model's "
                f"scale. Normalise them as its cohort was, or {_CALIBRATE}."
            )
        if (bare := ~self.placed & ~off).any():
            reasons.append(
                f"No answer for {listing(samples[bare], 3)}, where most markers are missing."
            )
        return reasons

    def _notes(self, genes: GeneMatch, unrated: int) -> list[str]:
        model, notes = self.model, []
        if model.calibration:
            notes.append(
                f"The model is calibrated on {counted(model.calibration.patients, 'patient')}, who "
                "are taken to be a mix like the discovery cohort's."
            )
        if aligned := int((self.seen.aligned & self.placed).sum()):
            notes.append(
                f"The values of {counted(aligned, 'patient')} were shifted or stretched against "
                "the model's, and were aligned with it."
            )
        if len(self.placed) < MIN_COHORT:
            notes.append(
                "So few patients cannot reveal a batch effect on single genes. The answer assumes "
                "that they were measured and normalised as the model's cohort was."
            )
        if genes.missing:
            counts = [
                (genes.markers_missing, genes.markers, "marker"),
                (genes.signature_missing, genes.signature, "signature gene"),
            ]
            parts = [f"{gone} of {counted(whole, role)}" for gone, whole, role in counts if whole]
            notes.append(f"Missing here: {' and '.join(parts)}.")
        if model.risk is None:
            notes.append("The subtype had too few events for a prognosis, so there are no risks.")
        elif unrated:
            notes.append(
                f"No risk for {counted(unrated, 'patient')}: most of the signature is missing."
            )
        if model.risk and model.risk.informative is False:
            notes.append("Where it was fitted, this risk did no better than a model without genes.")
        if model.membership and model.membership.accuracy < _SURE:
            notes.append(
                "The subtype's edge is blurred: even in the discovery cohort, the model places "
                f"only {model.membership.accuracy:.0%} of held-out patients rightly."
            )
        if model.verdict == "none":
            notes.append("The search that found this subtype did not support it.")
        return notes


def predicted(model: SubtypeModel, dataset: Dataset, scaling: str = "auto") -> Prediction:
    """Each patient's answer, which is the same alone and in any batch."""
    if scaling == "cohort":
        raise InputError(
            f"Scaling within a batch would make each answer depend on the others. "
            f"Instead, {_CALIBRATE}."
        )
    if any(words in dataset.reading.transform for words in ("TMM", "median gene")):
        raise InputError(
            "These values were normalised among their batch, so each answer would depend on the "
            f"others. Read them with {option('normalise')} set to each, or run a validation."
        )
    placement = Placement(model, with_log_offset(dataset, model.log_offset), scaling == "auto")
    prediction, seen = placement.prediction(), placement.seen
    if len(dataset.sample_ids) >= MIN_COHORT and cohort_differs(seen.z, seen.reference):
        prediction.notes.append(
            "As a group these patients are not shown to be like the model's cohort. If they were "
            f"measured in another way, {_CALIBRATE}."
        )
    prediction.notes[:0] = dataset.reading.notes
    return prediction
