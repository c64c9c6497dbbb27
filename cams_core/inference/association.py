"""Do genes predict the outcome inside this group of patients?"""

from collections.abc import Callable, Sequence

import numpy as np

from cams_core.arrays import Bools, Floats, Ints, random_stream
from cams_core.cohort import Cohort, Group
from cams_core.cosets import PER_COSET, Cosets, Orbits
from cams_core.inference.large import SplitScores
from cams_core.kernel import TOP, top_plain_and_whitened
from cams_core.labelings import Labelings, as_columns
from cams_core.streams import Stream
from cams_core.whitening import (
    LARGE_COHORT,
    MIN_DEGREES_OF_FREEDOM,
    mean_top,
    score_genes,
    whitening,
)

ASSOCIATION_SCORES = ("plain", "whitened")

Scorer = Callable[[Sequence[Bools | None]], list[tuple[Floats, Ints]]]


def association_scorer(
    cohort: Cohort,
    seed: int,
    permutations: int,
    random: np.random.Generator,
    observed: bool,
    further: Labelings | None = None,
) -> tuple[Scorer, Labelings]:
    """What scores masks over all patients, or the whole cohort for None; and its labelings.

    Those are the outcome if `observed`, so many permutations of it, and any `further` ones.
    """
    design = cohort.design
    if len(cohort.tested) > LARGE_COHORT:
        orbits = Orbits(design.strata, random_stream(seed, Stream.ORBITS))
        cosets = Cosets.drawn(design, orbits, observed + permutations, PER_COSET, random, observed)
        scorer = SplitScores(cohort, cosets, further)
        return scorer, scorer.labelings
    labelings = design.permuted(permutations, random)
    labelings = design.observed + labelings if observed else labelings
    labelings = labelings + further if further else labelings

    def scored(groups: Sequence[Bools | None]) -> list[tuple[Floats, Ints]]:
        return [association_scores(cohort, cohort.group(group), labelings) for group in groups]

    return scored, labelings


def association_scores(cohort: Cohort, group: Group, labelings: Labelings) -> tuple[Floats, Ints]:
    """The scores, shape (scores, labelings), and the first labeling's genes, shape (scores, TOP).

    The plain score sees broad signals along the main axes of variation, and the whitened one sees
    sparse signals that those axes hide. A labeling with too few of a class scores 0.
    """
    enough = labelings.enough(group.patients)
    if group.degrees_of_freedom < MIN_DEGREES_OF_FREEDOM or not enough.any():
        count = len(ASSOCIATION_SCORES)
        return np.zeros((count, len(enough))), np.full((count, TOP), -1, np.int32)
    whiten, varying = whitening(cohort.tiles, *group.for_kernel)
    plain = as_columns(labelings.within(group.patients, group.basis) * enough[:, None])
    whitened = whiten @ plain
    whitened /= np.maximum(np.linalg.norm(whitened, axis=0), 1e-30)
    both = top_plain_and_whitened(
        cohort.tiles, *group.for_kernel, whiten, np.stack([plain, whiten @ whitened])
    )
    return (
        mean_top(np.stack([leaders.top for leaders in both]), group.degrees_of_freedom, varying),
        np.stack([score_genes(leaders.first) for leaders in both]),
    )
