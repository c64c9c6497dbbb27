"""Candidate subtypes: groups of patients, each with the genes that identify it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.overlap import follow_leaders
from cams_core.stages import Arrays, checkpoint

NEAR_IDENTICAL = 0.9
"""Candidates with at least this Jaccard index are merged when the search has a cap."""
_BROAD_SHARE, _BROAD_ALIKE = 0.2, 0.75


@dataclass(frozen=True)
class Candidates:
    """One entry per candidate, but for `genes`.

    Attributes:
        members: Shape (candidates, patients).
        genes: The identifiers, as rows of the prepared matrix, one after another.
        gene_counts: The length of each identifier.
        share: The between-group share of the identifier's sum of squares.
        structure: Shape (candidates, 2): how clearly a few genes set the group apart, and
            how closely it follows the main axes of variation. Only the order matters.
        found: How often the group was proposed.
        origin: The name of the proposer, or of a supplied group.
    """

    members: Bools
    genes: Ints
    gene_counts: Ints
    share: Floats
    structure: Floats
    found: Ints
    origin: np.ndarray

    def __len__(self) -> int:
        return len(self.members)

    def identifier(self, index: int) -> Ints:
        start = self.gene_counts[:index].sum()
        return self.genes[start : start + self.gene_counts[index]]

    def identifiers(self) -> list[Ints]:
        return np.split(self.genes, np.cumsum(self.gene_counts))[:-1]

    def take(self, chosen: Ints) -> "Candidates":
        identifiers = self.identifiers()
        rows = {name: array[chosen] for name, array in self.arrays().items() if name != "genes"}
        return Candidates(genes=_joined(identifiers[index] for index in chosen), **rows)

    def arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def describe(
        cls, values: Floats, groups: Sequence[tuple[Bools, Ints]], origin: str | Sequence[str]
    ) -> "Candidates":
        """Candidates for pairs of members and identifier genes."""
        checkpoint()
        members = np.array([group for group, _ in groups], bool).reshape(-1, values.shape[1])
        return cls(
            members=members,
            genes=_joined(genes for _, genes in groups),
            gene_counts=np.array([len(genes) for _, genes in groups], int),
            share=np.array([between_share(values[genes], group) for group, genes in groups], float),
            structure=np.zeros((len(groups), 2)),
            found=np.ones(len(groups), int),
            origin=np.broadcast_to(np.array(origin, str), len(groups)).copy(),
        )


def _joined(identifiers: Iterable[Ints]) -> Ints:
    return np.concatenate([np.zeros(0, np.int32), *identifiers], dtype=np.int32)


def between_share(centred: Floats, members: Bools) -> float:
    """The share of these genes' sum of squares that lies between the group and the rest."""
    inside, total = int(members.sum()), len(members)
    sums = centred @ members.astype(centred.dtype)
    return float(sums @ sums * total / (inside * (total - inside)) / np.vdot(centred, centred))


def merge_identical(candidates: Candidates) -> Candidates:
    """One candidate for each set of patients.

    It has the identifier of largest `share` among those of the first proposer that found it.
    """
    best: dict[bytes, int] = {}
    found: dict[bytes, int] = {}
    origin, share = candidates.origin, candidates.share
    for index, packed in enumerate(np.packbits(candidates.members, axis=1)):
        key = packed.tobytes()
        found[key] = found.get(key, 0) + candidates.found[index]
        held = best.setdefault(key, index)
        if origin[index] == origin[held] and share[index] > share[held]:
            best[key] = index
    merged = candidates.take(np.array(list(best.values()), int))
    return replace(merged, found=np.array(list(found.values()), int))


def most_structured(candidates: Candidates, limit: int) -> Candidates:
    """Merge near-identical candidates into the most structured of them, and keep `limit`.

    Fewer candidates cost less, and leave less multiplicity to pay for. Whitening hides the groups
    along the main axes of variation, so a share of the places is kept for them; they
    come in many versions, and are merged more widely.
    """
    by_markers, by_axes = np.argsort(-candidates.structure, axis=0, kind="stable").T
    leader = by_markers[follow_leaders(candidates.members[by_markers], NEAR_IDENTICAL)]
    found = np.bincount(leader, candidates.found[by_markers], len(leader)).astype(int)
    whitened = by_markers[leader == by_markers]
    places = follow_leaders(candidates.members[by_axes], _BROAD_ALIKE, int(_BROAD_SHARE * limit))
    broad = by_axes[places == np.arange(len(places))]
    kept = np.concatenate([broad, whitened[~np.isin(whitened, broad)]])[:limit]
    return replace(candidates.take(kept), found=np.maximum(found, candidates.found)[kept])
