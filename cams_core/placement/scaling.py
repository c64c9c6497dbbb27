"""Bringing new patients' values to the discovery cohort's scale.

Anchors are genes unrelated to the subtype. They look the same whoever the new patients are, so a
change in them is a change of scale, whereas a change in the markers may be the subtype itself.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from cams_core.arrays import Bools, Floats, Ints

MIN_COHORT = 10
"""Fewer patients cannot supply their own scale."""

MIN_ANCHORS = 20
_ANCHORS = 150
_FARTHEST_Z = 6.0


@dataclass(frozen=True)
class Reference:
    """A model's genes in the discovery cohort.

    Attributes:
        anchors: Which of the genes are anchors.
        patients: The size of the cohort.
        drift: The most that aligning would move one of its patients, as a root mean square of z.
        misfit: The spread of the anchors' z that nine in ten of its patients stay below.
    """

    means: Floats
    deviations: Floats
    anchors: Bools
    patients: int
    drift: float = 0.0
    misfit: float = 1.0

    @classmethod
    def measured(cls, values: Floats, anchors: Bools) -> "Reference":
        """The scale of a cohort, from values of shape (genes, patients) that all vary."""
        bare = cls(np.nanmean(values, axis=1), np.nanstd(values, axis=1), anchors, values.shape[1])
        drift = float(alignment(values, bare)[2].max())
        misfits = misfit(bare.z(values), anchors)
        return replace(bare, drift=drift, misfit=float(np.quantile(misfits, 0.9)))

    def z(self, values: Floats) -> Floats:
        return (values - self.means[:, None]) / self.deviations[:, None]


def choose_anchors(effects: Floats, means: Floats, taken: Ints) -> Ints:
    """Genes across the range of expression, from the half that differs least in the subtype."""
    size = np.abs(effects)
    calm = np.setdiff1d(np.flatnonzero(size <= np.median(size)), taken)
    calm = calm[np.argsort(means[calm], kind="stable")]
    return calm[np.linspace(0, len(calm) - 1, min(_ANCHORS, len(calm))).astype(int)]


def varying(values: Floats) -> Bools:
    """Which rows of `values`, shape (genes, patients), have two different values."""
    return np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)


def standardise(values: Floats) -> Floats:
    """Each gene's z within these patients; NaN where it is missing or does not vary."""
    counts = np.maximum(np.isfinite(values).sum(axis=1, keepdims=True), 1)
    centred = values - np.nansum(values, axis=1, keepdims=True) / counts
    deviation = np.sqrt(np.nansum(centred**2, axis=1, keepdims=True) / counts)
    return centred / np.where(varying(values)[:, None], deviation, np.nan)


def _alike(known: Bools) -> Iterator[tuple[Bools, Ints]]:
    """Each pattern of known genes in a mask of shape (genes, patients), and who has it."""
    patients: dict[bytes, list[int]] = {}
    for patient, pattern in enumerate(known.T):
        patients.setdefault(pattern.tobytes(), []).append(patient)
    return ((known[:, same[0]], np.array(same)) for same in patients.values())


def alignment(values: Floats, reference: Reference) -> Floats:
    """Shape (3, patients): each one's shift and factor from the anchors' means, and drift."""
    found = np.tile([[0.0], [1.0], [0.0]], values.shape[1])
    for known, patients in _alike(reference.anchors[:, None] & np.isfinite(values)):
        if known.sum() < MIN_ANCHORS:
            continue
        own, means = values[np.ix_(known, patients)].T, reference.means[known]
        deviations = reference.deviations[known]
        weights = 1 / np.maximum(deviations, np.median(deviations)) ** 2
        spread = means - np.average(means, weights=weights)
        factor = np.ones((len(own), 1))
        # Log ratios and standardised values have no range of means from which to tell a factor.
        if means.std() > 1.5 * np.median(deviations):
            slope = own @ (weights * spread) / ((weights * spread) @ spread)
            factor[:, 0] = np.where(slope > 1e-6, slope, 1)
        shift = np.average(own - factor * means, axis=1, weights=weights, keepdims=True)
        drift = np.sqrt((shift + (factor - 1) * means) ** 2 @ weights / len(means))
        found[:, patients] = shift[:, 0], factor[:, 0], drift
    return found


def misfit(z: Floats, anchors: Bools) -> Floats:
    """The robust spread of each patient's anchors; about 1 on the discovery cohort's scale."""
    found = np.zeros(z.shape[1])
    for known, patients in _alike(np.isfinite(z)):
        # Markers lie far out in a small subtype's members, so they only reveal a gross difference.
        anchored = (anchors & known).sum() >= MIN_ANCHORS
        genes, unit = (anchors & known, 0.6745) if anchored else (known, 2.5)
        if genes.any():
            found[patients] = np.median(np.abs(z[np.ix_(genes, patients)]), axis=0) / unit
    return found


def scale_patients(
    values: Floats, reference: Reference, align: bool
) -> tuple[Floats, Bools, Bools]:
    """Each patient's z from their own values alone, who was aligned, and who is still off scale.

    `values` and z have shape (genes, patients). Without `align`, values are taken as they are.
    """
    z = reference.z(values)
    moved, off_scale = np.zeros((2, values.shape[1]), bool)
    if align:
        shift, factor, drift = alignment(values, reference)
        moved = drift > 1.1 * reference.drift
        z = np.where(moved, reference.z((values - shift) / factor), z)
        misfits = misfit(z, reference.anchors)
        off_scale = misfits > max(2.0, 1.25 * reference.misfit)
        # Log ratios to another base keep their means of 0, and show only by their narrowness.
        anchored = np.isfinite(z[reference.anchors]).sum(axis=0) >= MIN_ANCHORS
        off_scale |= anchored & (misfits < reference.misfit / 4)
    return z.clip(-_FARTHEST_Z, _FARTHEST_Z), moved, off_scale


def cohort_differs(z: Floats, reference: Reference) -> bool:
    """Whether the anchors' means or spreads differ by more than sampling explains."""
    anchors = z[reference.anchors & (2 * np.isfinite(z).sum(axis=1) > z.shape[1])]
    if len(anchors) < MIN_ANCHORS:
        return True
    expected = np.sqrt(1 / z.shape[1] + 1 / reference.patients)
    offset = np.sqrt(np.mean(np.nanmean(anchors, axis=1) ** 2))
    spread = np.median(np.nanstd(anchors, axis=1, ddof=1))
    return bool(offset > 1.5 * expected or not 0.75 < spread < 1.33)
