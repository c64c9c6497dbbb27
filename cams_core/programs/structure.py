"""A cohort's programs and splits, the user's own among them. Nothing here sees an outcome."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.programs.axes import correlations, find_axes, standardised
from cams_core.programs.discovery import find_components, leading_genes
from cams_core.programs.splits import find_splits
from cams_core.studies import follows_studies

MAIN_SPLITS = 5
_SAME_STORY = 0.7
FOUND = "splits"
"""The origin of a split that no user supplied."""


@dataclass(frozen=True)
class Signature:
    """A user's gene list: rows of the prepared matrix, with weights whose sizes add up to 1."""

    name: str
    genes: Ints
    weights: Floats


@dataclass(frozen=True)
class SuppliedSplit:
    """A user's group. `sides` is 1 inside, 0 outside and -1 where unknown; shape (patients,)."""

    inside_name: str
    outside_name: str
    sides: Ints


@dataclass(frozen=True)
class Programs:
    """Signatures come first. Arrays have shape (programs,) unless another is given.

    Attributes:
        genes: Each one's rows of the prepared matrix, strongest first, one program after another.
        weights: Those genes' weights.
        gene_counts: The genes of each.
        supplied: Whether it is a user's signature.
        stability: The share of resampled runs that found it; NaN for a signature.
        scores: Shape (programs, patients); see `program_scores`.
    """

    genes: Ints
    weights: Floats
    gene_counts: Ints
    supplied: Bools
    stability: Floats
    scores: Floats

    def __len__(self) -> int:
        return len(self.gene_counts)

    def span(self, program: int) -> slice:
        """Where its `genes` and `weights` lie."""
        start = int(self.gene_counts[:program].sum())
        return slice(start, start + int(self.gene_counts[program]))


@dataclass(frozen=True)
class Splits:
    """Supplied ones come first. Arrays have shape (splits,) unless another is given.

    Attributes:
        sides: Shape (splits, patients), as in `SuppliedSplit`. A found split's inside is smaller.
        names: Shape (splits, 2): the origin of the outside and of the inside.
        supplied: Whether it is a user's.
        stability: See `Split`; NaN for a user's.
        weights: Its share of the error rate, in proportion; see `Split.weight`.
    """

    sides: Ints
    names: np.ndarray
    supplied: Bools
    stability: Floats
    weights: Floats

    def __len__(self) -> int:
        return len(self.sides)

    @property
    def members(self) -> Bools:
        """Shape (splits, 2, patients): the outside, and the inside."""
        return self.sides[:, None] == np.arange(2)[:, None]

    @property
    def main(self) -> Ints:
        """The found splits that look most like real subtypes, without near repeats."""
        found = np.flatnonzero(~self.supplied)
        ranked = found[np.argsort(-self.weights[found], kind="stable")]
        alike = np.abs(correlations(self.sides[ranked], self.sides[ranked])) > _SAME_STORY
        kept: list[int] = []
        for place in range(len(ranked)):
            if not alike[place, kept].any():
                kept.append(place)
        return ranked[kept[:MAIN_SPLITS]]


@dataclass(frozen=True)
class Structure:
    """`components` is the principal components, shape (components, patients)."""

    programs: Programs
    splits: Splits
    components: Floats


def program_scores(values: Floats, weights: Floats, studies: Ints | None = None) -> Floats:
    """The weighted mean of the standardised genes, standardised again; shape (patients,).

    `values` has shape (genes, patients). Both steps are taken within each study.
    """
    return standardised((weights @ standardised(values.astype(float), studies))[None], studies)[0]


def find_structure(
    values: Floats,
    studies: Ints | None,
    seed: int,
    *,
    signatures: Sequence[Signature] = (),
    supplied: Sequence[SuppliedSplit] = (),
    programs: bool = True,
    least: int | None = None,
) -> Structure:
    """Find programs and splits in the prepared genes, shape (genes, patients).

    Args:
        programs: Whether to add found programs to the signatures.
        least: The fewest patients on a side of a found split; None finds no splits.
    """
    axes = find_axes(values, studies)
    components = find_components(axes, seed) if programs or least else []
    found = find_splits(axes, components, least, seed) if least else []
    given = [split.sides for split in supplied]
    found = [s for s in found if not any(_same(s.smaller, sides) for sides in given)]
    found = [s for s in found if not follows_studies(s.smaller[None], studies)[0]]
    weights = np.array([split.weight for split in found])
    splits = Splits(
        sides=np.array([*given, *(s.smaller for s in found)], np.int8).reshape(-1, values.shape[1]),
        names=np.array(
            [(s.outside_name, s.inside_name) for s in supplied] + [(FOUND, FOUND)] * len(found), str
        ).reshape(-1, 2),
        supplied=np.arange(len(given) + len(found)) < len(given),
        stability=np.array([np.nan] * len(given) + [split.stability for split in found]),
        weights=np.append(np.ones(len(given)), weights / weights.mean() if found else []),
    )

    lists, stability = list(signatures), [np.nan] * len(signatures)
    for component in components if programs else ():
        genes = leading_genes(component.loadings)
        signs = np.sign(component.loadings[genes]).astype(float)
        lists.append(Signature("", axes.genes[genes], signs / len(genes)))
        stability.append(component.stability)
    scores = [program_scores(values[one.genes], one.weights, studies) for one in lists]
    return Structure(
        Programs(
            genes=np.concatenate([np.zeros(0, int), *(one.genes for one in lists)]),
            weights=np.concatenate([np.zeros(0), *(one.weights for one in lists)]),
            gene_counts=np.array([len(one.genes) for one in lists], int),
            supplied=np.arange(len(lists)) < len(signatures),
            stability=np.array(stability),
            scores=np.array(scores).reshape(-1, values.shape[1]),
        ),
        splits,
        axes.components,
    )


def _same(members: Bools, sides: Ints) -> bool:
    return np.array_equal(members, sides) or np.array_equal(~members, sides)
