"""A dataset on a model's scale, and the model fixed to a new platform by a reference cohort.

Both work on `SubtypeModel.genes`, whatever part of the model a gene belongs to.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from cams.model.logarithms import log_offset
from cams.model.matching import match_genes
from cams.model.portable import MODEL_VERSION, Calibration, SubtypeModel, WeightedGene, short
from cams.reading.dataset import Dataset
from cams_core.arrays import Bools, Ints
from cams_core.errors import InputError
from cams_core.placement.model import LinearScore
from cams_core.placement.scaling import (
    MIN_ANCHORS,
    MIN_COHORT,
    Reference,
    cohort_differs,
    scale_patients,
    varying,
)


class ModelValues:
    """A dataset's values of a model's genes. No patient's depend on another's.

    Attributes:
        known: Shape (genes, samples): where there is a value that the model can use.
        z: The same shape, on the model's scale; NaN where not `known`.
        aligned: Shape (samples,): who was shifted and stretched to get there.
        off_scale: Who is still not on that scale, or cannot be shown to be.
    """

    def __init__(self, model: SubtypeModel, dataset: Dataset, align: bool = True) -> None:
        self.genes = genes = model.genes
        self.matched = matched = match_genes(genes, dataset)
        self.reference = Reference(
            np.array([gene.mean for gene in genes]),
            np.array([gene.sd for gene in genes]),
            np.arange(len(genes)) >= len(genes) - len(model.scale.anchors),
            model.calibration.patients if model.calibration else model.patients,
            model.scale.drift,
            model.scale.misfit,
        )
        values = np.where(matched.comparable[:, None], matched.values, np.nan)
        self.known: Bools = np.isfinite(values)
        self.z, self.aligned, self.off_scale = scale_patients(values, self.reference, align)
        if align and (matched.by_symbol & matched.comparable).any():
            self.off_scale |= self.known[self.reference.anchors].sum(axis=0) < MIN_ANCHORS
        self.off_scale |= align and model.pooled and not model.calibration

    def rows(self, genes: Sequence[WeightedGene]) -> Ints:
        """Where some of the model's genes stand in `z`."""
        row_of = {id(gene): row for row, gene in enumerate(self.genes)}
        return np.array([row_of[id(gene)] for gene in genes], int)

    def score(
        self, genes: Sequence[WeightedGene], intercept: float = 0, limit: float | None = None
    ) -> LinearScore:
        weights, centres = np.array([(gene.weight, gene.centre) for gene in genes]).T
        return LinearScore(self.rows(genes), weights, centres, intercept, limit)


def calibrated(
    model: SubtypeModel, dataset: Dataset, scaling: Literal["auto", "discovery", "cohort"] = "auto"
) -> SubtypeModel:
    """The model to apply to this cohort, and to later patients who are measured like it.

    Calibration comes last, since it assumes the discovery cohort's mix of patients and would find
    members in a cohort that has none. A calibrated model stays as it is while it fits.
    """
    count = len(dataset.sample_ids)
    if scaling == "cohort" and count < MIN_COHORT:
        raise InputError(f"Calibration needs at least {MIN_COHORT} patients, not {count}.")
    if scaling == "discovery" or count < MIN_COHORT:
        return model
    seen = ModelValues(model, dataset)
    fits = seen.off_scale.mean() < 0.5 and seen.matched.comparable.any()
    if model.calibration is None:
        fits = fits and not cohort_differs(seen.z, seen.reference)
    if scaling == "auto" and fits:
        others = seen.matched.found & ~seen.matched.comparable
        return model if model.calibration else remeasured(model, dataset, others)

    model = remeasured(model, dataset, np.ones(len(seen.genes), bool))
    model.calibration = Calibration(patients=count)
    seen = ModelValues(model, dataset, align=False)
    if (usable := seen.matched.comparable).any():
        scale = Reference.measured(seen.matched.values[usable], seen.reference.anchors[usable])
        model.scale.drift, model.scale.misfit = short(scale.drift), short(scale.misfit)
    return model


def remeasured(model: SubtypeModel, dataset: Dataset, which: Bools) -> SubtypeModel:
    """A copy in which these of the `genes` have this dataset's rows, means and deviations."""
    model = model.model_copy(deep=True)
    model.format_version, model.log_offset = MODEL_VERSION, log_offset(dataset)
    genes = model.genes
    matched = match_genes(genes, dataset)
    usable = varying(matched.values)
    for index in np.flatnonzero(which):
        gene, values = genes[index], matched.values[index]
        gene.probes = matched.probes[index] if usable[index] else []
        if usable[index]:
            gene.mean, gene.sd = short(np.nanmean(values)), short(np.nanstd(values))
    return model
