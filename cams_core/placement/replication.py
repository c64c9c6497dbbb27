"""Whether a subtype's markers behave in a new cohort as they did where it was found."""

import numpy as np

from cams_core.arrays import Bools, Floats, random_stream
from cams_core.placement.scaling import standardise
from cams_core.prognosis.streams import Stream

DRAWS = 999
_POOL = 2000
_SAME_SAMPLE = 0.95


def unit_genes(values: Floats) -> tuple[Floats, Bools]:
    """The genes that vary, centred and at unit length with gaps at 0, and which they are."""
    z = np.nan_to_num(standardise(values.astype(float)))
    lengths = np.linalg.norm(z, axis=1)
    return z[lengths > 0] / lengths[lengths > 0, None], lengths > 0


def _mean_correlation(unit: Floats, signs: Floats) -> float:
    total, count = signs @ unit, len(signs)
    return float((total @ total - count) / (count * (count - 1)))


def coherence(markers: Floats, signs: Floats) -> float | None:
    """The mean correlation between markers, each turned so that it is high in members."""
    unit, varies = unit_genes(markers)
    return _mean_correlation(unit, signs[varies]) if len(unit) > 1 else None


def coherence_p(
    markers: Floats, signs: Floats, values: Floats, others: Bools, patients: Bools
) -> float | None:
    """How often as many of the `others` among a cohort's genes, with these signs, are as coherent.

    Real genes are the null, since an array's brightness alone makes all its genes correlate.
    """
    random = random_stream(0, Stream.COHERENCE)
    unit, varies = unit_genes(markers)
    drawn = np.sort(random.permutation(np.flatnonzero(others))[:_POOL])
    pool, _ = unit_genes(values[drawn][:, patients])
    if len(unit) < 2 or len(pool) < len(unit):
        return None
    draws = (pool[random.choice(len(pool), len(unit), replace=False)] for _ in range(DRAWS))
    null = np.array([_mean_correlation(genes, signs[varies]) for genes in draws])
    return float(1 + (null >= _mean_correlation(unit, signs[varies])).sum()) / (DRAWS + 1)


def seen_before(z: Floats, discovery_z: Floats) -> Bools:
    """Which new samples are discovery samples again, told by their values and not their ids."""
    shared = np.isfinite(z).any(axis=1)
    new, old = (np.nan_to_num(standardise(part[shared].T)) for part in (z, discovery_z))
    return (new @ old.T).max(axis=1) / shared.sum() > _SAME_SAMPLE
