"""The stages that find a cohort's programs and splits, and test each against each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.candidates import Candidates
from cams_core.cohort import Cohort
from cams_core.errors import InputError
from cams_core.flat import flattened, rebuilt
from cams_core.inference.association import Scorer
from cams_core.labelings import Labelings
from cams_core.markers import separation
from cams_core.overlap import distinct_splits
from cams_core.programs.across_studies import WithinStudies
from cams_core.programs.association import program_association
from cams_core.programs.claims import ProgramFindings, detectable_difference, judge
from cams_core.programs.scan import CohortModel, Multipliers, Scanned, cohort_model, scan_split
from cams_core.programs.structure import FOUND, Signature, Structure, SuppliedSplit, find_structure
from cams_core.settings import SearchSettings
from cams_core.stages import Arrays, Stage, State, single
from cams_core.whitening import strongest

_SPLITS_PER_SHARD, _MARKERS = 10, 50
_TYPICAL_PROGRAMS, _TYPICAL_SPLITS = 28, 36


@dataclass(frozen=True)
class Hypotheses:
    """What the user asks to have tested, and each patient's study if there are several.

    Attributes:
        treatment: Whether a treatment will be tested, which needs no pair of split and program.
    """

    signatures: Sequence[Signature] = ()
    splits: Sequence[SuppliedSplit] = ()
    studies: Ints | None = None
    treatment: bool = False


class ProgramSearch:
    """`finding` must run before candidates are proposed, and `testing` at any time after it."""

    def __init__(self, cohort: Cohort, settings: SearchSettings, given: Hypotheses) -> None:
        self.cohort, self.settings, self.given = cohort, settings, given
        genes, patients = cohort.expression.shape
        self._finds_splits = FOUND in settings.proposers
        splits = len(given.splits) + _TYPICAL_SPLITS * self._finds_splits
        programs = len(given.signatures) + _TYPICAL_PROGRAMS * settings.programs
        self.is_needed = bool(splits and programs) or self._finds_splits or given.treatment
        self.expected_sides = 2 * splits * self.is_needed
        if given.signatures and not (splits or given.treatment):
            raise InputError(
                "Signatures are tested inside against outside a group. Supply groups, or add "
                f"'{FOUND}' to the proposers."
            )

        used = min(genes, 5000)
        finding = 0.6 + 1.5e-4 * used + 1.3e-7 * used * patients + 2e-4 * patients
        self.finding = single("programs", "Finding programs and splits", finding, self._find)
        terms = 1 + (0 if cohort.outcome.covariates is None else cohort.outcome.covariates.shape[1])
        per_split = 5e-3 + 1.2e-6 * len(cohort.tested) * programs * terms
        label = "Testing programs in each split"
        self.testing = [
            single("cohort-model", label, 2 * per_split, self._fit_cohort),
            Stage("interactions", label, splits * per_split, self._shards, self._scan),
        ]

    def structure(self, state: State) -> Structure:
        return rebuilt(Structure, state["programs"])

    def _find(self, state: State) -> Arrays:
        settings, patients = self.settings, self.cohort.expression.shape[1]
        return flattened(
            find_structure(
                self.cohort.prepared.values,
                self.given.studies,
                settings.seed,
                signatures=self.given.signatures,
                supplied=self.given.splits,
                programs=settings.programs,
                least=settings.smallest_side(patients) if self._finds_splits else None,
            )
        )

    def _fit_cohort(self, state: State) -> Arrays:
        return flattened(cohort_model(self.structure(state), self.cohort.outcome))

    def _shards(self, state: State) -> int:
        structure = self.structure(state)
        return -(-len(structure.splits) // _SPLITS_PER_SHARD) if len(structure.programs) else 0

    def _scan(self, state: State, index: int) -> Arrays:
        structure, whole = self.structure(state), rebuilt(CohortModel, state["cohort-model"])
        draws, first = Multipliers(self.settings.seed, whole), index * _SPLITS_PER_SHARD
        splits = range(len(structure.splits))[first : first + _SPLITS_PER_SHARD]
        outcome = self.cohort.outcome
        return flattened(
            Scanned.stacked([scan_split(structure, s, outcome, whole, draws) for s in splits])
        )

    def sides(self, state: State) -> Candidates:
        """Both sides of every split, each identified by the genes that differ most."""
        splits, values = self.structure(state).splits, self.cohort.prepared.values
        sides = splits.members.reshape(-1, values.shape[1])
        first, split = distinct_splits(sides)  # A side and its complement have the same markers.
        markers = [strongest(separation(values, s).standardised[0], _MARKERS) for s in sides[first]]
        groups = [(side, markers[place]) for side, place in zip(sides, split, strict=True)]
        return Candidates.describe(values, groups, splits.names.ravel().tolist())

    def with_program_score(self, state: State, scorer: Scorer, labelings: Labelings) -> Scorer:
        """Adds a score, which is 0 for a group that is no side of a split, and has no genes."""
        structure = self.structure(state)
        sides = {side.tobytes() for pair in structure.splits.members for side in pair}

        def scored(groups: Sequence[Bools | None]) -> list[tuple[Floats, Ints]]:
            own: dict[bytes, Floats] = {}
            found, programs = [], structure.programs.scores
            for members, (scores, genes) in zip(groups, scorer(groups), strict=True):
                score: Floats = np.zeros(len(labelings.scores))
                if members is not None and (key := members.tobytes()) in sides:
                    if key not in own:
                        both = program_association(self.cohort, programs, members, labelings)
                        own[key], own[(~members).tobytes()] = both
                    score = own[key]
                found.append((np.vstack([scores, score]), np.vstack([genes, 0 * genes[0] - 1])))
            return found

        return scored

    def findings(
        self, state: State, candidates: Candidates, p_any: float, null: Floats
    ) -> ProgramFindings:
        """`null` is the largest program score of each labeling, the real outcome first."""
        structure, alpha = self.structure(state), self.settings.alpha
        whole = rebuilt(CohortModel, state["cohort-model"])
        scanned = Scanned.untested(structure)
        if state["interactions"]:
            scanned = rebuilt(Scanned, state["interactions"])
        pairs = zip(candidates.members, candidates.origin, strict=True)
        named = {(members.tobytes(), name): at for at, (members, name) in enumerate(pairs)}
        first = {members: at for (members, _), at in reversed(named.items())}
        sides = structure.splits.members.reshape(-1, candidates.members.shape[1])
        subtypes = [
            named.get((side.tobytes(), name), first[side.tobytes()])
            for side, name in zip(sides, structure.splits.names.ravel(), strict=True)
        ]
        # The overall test shares its error rate among five scores.
        needed = 0 if p_any <= alpha else np.quantile(null[1:], 1 - alpha / 5)
        studies = self.given.studies
        within = None if studies is None else WithinStudies(structure, self.cohort.outcome, studies)
        return ProgramFindings(
            structure.programs,
            structure.splits,
            np.array(subtypes, int).reshape(-1, 2),
            whole.overall,
            judge(structure, scanned, p_any <= alpha, alpha, within),
            detectable_difference(structure, whole, scanned, alpha, float(needed)),
        )
