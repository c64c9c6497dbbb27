"""The subtype search, as stages: propose, test programs and genes, count N01, and rank."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.candidates import Candidates
from cams_core.cohort import Cohort
from cams_core.cost import Cost
from cams_core.errors import InputError
from cams_core.fdr.n01 import pooled_p_values
from cams_core.fdr.stage import n01_stage
from cams_core.fdr.standard import standard_fdr
from cams_core.findings import Evidence, Findings, Judgement
from cams_core.inference.association import ASSOCIATION_SCORES, Scorer, association_scorer
from cams_core.inference.p_values import tail_share
from cams_core.inference.rounds import PermutationTest
from cams_core.inference.specificity import CONTRAST, Contrasts, Flips
from cams_core.inference.verdicts import (
    DIFFERS,
    FAMILY_JACCARD,
    NONE,
    SPECIFIC,
    analysis_verdict,
    subtype_verdicts,
)
from cams_core.kernel import TOP
from cams_core.labelings import Labelings
from cams_core.once import forget, once
from cams_core.overlap import distinct_splits, follow_leaders
from cams_core.programs.association import PROGRAM
from cams_core.programs.claims import ProgramFindings
from cams_core.programs.stages import Hypotheses, ProgramSearch
from cams_core.proposers.base import Space
from cams_core.proposers.stage import candidate_stage
from cams_core.settings import SearchSettings
from cams_core.stages import Arrays, Stage, State
from cams_core.studies import in_all_studies


class SubtypeSearch:
    """One search. Creating it checks the input; `stages` do the work; `findings` reads them.

    Args:
        cohort: The expression and the outcome.
        settings: How to search.
        supplied: Named groups, as masks over all patients, to test besides the proposed ones.
        training_folds: The outcome as each fold of a nested cross-validation sees it. Scoring
            these beside the permuted outcomes costs almost nothing; see `fold_scores`.
        hypotheses: The user's own signatures and splits.
    """

    def __init__(
        self,
        cohort: Cohort,
        settings: SearchSettings,
        supplied: Mapping[str, Bools] | None = None,
        training_folds: Labelings | None = None,
        hypotheses: Hypotheses | None = None,
    ) -> None:
        genes, patients = cohort.expression.shape
        least = settings.smallest_subtype(patients)
        if not supplied and not settings.proposers:
            raise InputError("There is nothing to test: name a proposer, or supply groups.")
        if not supplied and patients < 2 * least:
            raise InputError(
                f"Too few patients: the matrix has {patients}, and splitting it into two subtypes "
                f"of 'min_patients' = {least} needs {2 * least}."
            )
        self.cohort, self.settings, self._folds = cohort, settings, training_folds
        programs = ProgramSearch(cohort, settings, hypotheses or Hypotheses())
        self._programs = programs if programs.is_needed else None
        always_tested = max(programs.expected_sides, len(supplied or {}))
        tested, terms = cohort.design.nuisance.shape
        cost = Cost(genes, patients, tested, settings, always_tested, terms)
        self._association = PermutationTest(
            name="association",
            label="Testing association",
            seconds=lambda labelings: cost.splits * cost.association(labelings),
            per_shard=cost.splits_per_shard(cost.association(250)),
            settings=settings,
            scores=(*ASSOCIATION_SCORES, PROGRAM) if self._programs else ASSOCIATION_SCORES,
            groups=self._groups,
            draw=self._labelings,
            score=self._score_association,
        )
        self._specificity = PermutationTest(
            name="specificity",
            label="Testing specificity",
            seconds=lambda labelings: cost.splits * cost.specificity(labelings),
            per_shard=cost.splits_per_shard(cost.specificity(250)),
            settings=settings,
            scores=(CONTRAST,),
            groups=self._splits_if_any_is_associated,
            draw=self._flips,
            score=self._score_specificity,
            conditional=True,
        )
        clustered = int(in_all_studies(cohort.expression, cohort.studies).sum())
        space = Space(lambda: cohort.shared, settings)
        stages = [
            *([programs.finding] if self._programs else []),
            candidate_stage(
                space,
                supplied or {},
                replace(cost, genes=max(clustered, 1)).proposing,
                programs.sides if self._programs else None,
                cohort.studies,
            ),
            *(programs.testing if self._programs else []),
            *self._association.stages,
            *self._specificity.stages,
            n01_stage(cohort, settings, cost, self._groups),
        ]
        self.stages: list[Stage] = [
            replace(stage, memory=cost.memory, shard_memory=cost.shard_memory) for stage in stages
        ]

    def candidates(self, state: State) -> Candidates:
        return Candidates(**state["candidates"])

    def fold_scores(self, state: State) -> Floats:
        """The whitened score of each candidate in each training fold: (candidates, folds)."""
        return self._association.scored(state).in_folds["whitened"]

    def _groups(self, state: State) -> Sequence[Bools | None]:
        """The candidates, and then the whole cohort."""
        return [*state["candidates"]["members"], None]

    def _labelings(
        self, state: State, count: int, random: np.random.Generator, first: bool
    ) -> Scorer:
        scorer, labelings = association_scorer(
            self.cohort, self.settings.seed, count, random, first, self._folds if first else None
        )
        return (
            self._programs.with_program_score(state, scorer, labelings)
            if self._programs
            else scorer
        )

    def _score_association(
        self, groups: Sequence[Bools | None], scorer: Scorer, first: bool
    ) -> Iterator[tuple[Floats, Arrays]]:
        return ((scores, {"genes": genes}) for scores, genes in scorer(groups))

    def _splits_if_any_is_associated(self, state: State) -> Sequence[Bools | None]:
        p_best = self._association.scored(state).p_values().min(initial=1)
        if max(self._association.p_any(state), p_best) > self.settings.alpha:
            return []
        members = state["candidates"]["members"]
        return list(members[distinct_splits(members)[0]])

    @once
    def _contrasts(self) -> Contrasts:
        forget(self.cohort, "flattened")
        return Contrasts(self.cohort, cautious=self.settings.preset == "paper")

    def _flips(self, state: State, count: int, random: np.random.Generator, first: bool) -> Flips:
        return Flips.drawn(len(self.cohort.tested), count, random, first)

    def _score_specificity(
        self, groups: Sequence[Bools | None], flips: Flips, first: bool
    ) -> Iterator[tuple[Floats, Arrays]]:
        splits = [members for members in groups if members is not None]
        scored = self._contrasts.scores(splits, flips, first)
        for members, (scores, genes) in zip(splits, scored, strict=True):
            larger = {"larger": self._contrasts.larger_effect(members, genes)} if first else {}
            yield scores[None], {"genes": genes[None], **larger}

    def _contrast(self, state: State) -> tuple[Floats, Ints, Bools]:
        """Each candidate's contrast score, its genes, and whether the effect is larger inside."""
        members = self.candidates(state).members
        if not state["specificity"]:
            count = len(members)
            return (
                np.full(count, np.nan),
                np.full((count, TOP), -1, np.int32),
                np.zeros(count, bool),
            )
        # A group and its complement are one split, which was scored once.
        splits, (first, split) = self._specificity.scored(state), distinct_splits(members)
        is_complement = members[:, 0] != members[first[split], 0]
        inside = state["specificity"]["larger"][split, is_complement.astype(int)]
        return splits.observed[CONTRAST][split], splits.genes[CONTRAST][split], inside

    def _contrast_null(self, state: State) -> dict[str, Floats]:
        return self._specificity.scored(state).null if state["specificity"] else {}

    def judgement(self, state: State) -> Judgement:
        """The outcome of the tests. It does not need the last stage, N01."""
        subtypes, alpha = self._association.scored(state), self.settings.alpha
        p_any, p_association = self._association.p_any(state), subtypes.p_values()
        p_cohort = self._association.scored(state, cohort=True).p_values().item()
        (contrast, _, inside), null = self._contrast(state), self._contrast_null(state)
        p_specific = tail_share(null[CONTRAST], contrast) if null else np.nan * contrast
        verdicts = subtype_verdicts(p_any, p_association, p_specific, inside, alpha)
        # Strong signals tie at the smallest p-value. By association alone a cohort-wide signal
        # would then favour the largest group, so the contrast counts too.
        strength = subtypes.observed["whitened"] + np.where(inside, contrast, 0)
        gene_verdicts, claimed, programs = verdicts, 0 * verdicts, None
        if self._programs:
            candidates = self.candidates(state)
            programs = self._programs.findings(state, candidates, p_any, subtypes.null[PROGRAM])
            verdicts, claimed = _with_programs(verdicts, programs)
        standing = np.select(
            [
                gene_verdicts == SPECIFIC,
                verdicts == SPECIFIC,
                verdicts == DIFFERS,
                verdicts != NONE,
            ],
            range(4),
            4,
        )
        return Judgement(
            verdict=analysis_verdict(p_any, p_cohort, verdicts, alpha),
            p_any=p_any,
            p_cohort=p_cohort,
            order=np.lexsort((-strength, p_association, claimed * (standing > 0), standing)),
            verdicts=verdicts,
            p_association=p_association,
            p_specific=p_specific,
            gene_verdicts=gene_verdicts,
            programs=programs,
        )

    def _evidence(self, state: State, cohort: bool) -> Evidence:
        """That of the candidates, in the order of proposal, or that of the whole cohort."""
        scored = self._association.scored(state, cohort)
        scores = {name: score.astype(float) for name, score in scored.observed.items()}
        if not cohort:
            scores[CONTRAST], scored.genes[CONTRAST], _ = self._contrast(state)
        rows = state["association"]["is_cohort"] == cohort
        n01 = {key: array[rows] for key, array in state["n01"].items()}
        return Evidence(scored.p_values(), scores, scored.genes, n01.pop("counts")[:, 0], **n01)

    def findings(self, state: State) -> Findings:
        forget(self, "_contrasts")
        forget(self.cohort, "flattened")
        candidates, judged = self.candidates(state), self.judgement(state)
        counts = state["n01"]["counts"][~state["association"]["is_cohort"]]
        n01_p, n01_q = np.full((2, len(candidates)), np.nan)
        counted = np.isfinite(counts[:, 0])
        n01_p[counted] = pooled_p_values(counts[counted])
        n01_q[counted] = standard_fdr(n01_p[counted])
        order, programs = judged.order, judged.programs
        if programs:
            programs = replace(programs, subtypes=np.argsort(order)[programs.subtypes])
        return Findings(
            verdict=judged.verdict,
            p_any=judged.p_any,
            subtypes=candidates.take(order),
            proposal=order,
            verdicts=judged.verdicts[order],
            leaders=follow_leaders(candidates.members[order], FAMILY_JACCARD),
            p_specific=judged.p_specific[order],
            n01_p=n01_p[order],
            n01_q=n01_q[order],
            in_subtypes=self._evidence(state, cohort=False).take(order),
            in_cohort=self._evidence(state, cohort=True).take(0),
            null=self._association.scored(state).null | self._contrast_null(state),
            cohort_null=self._association.scored(state, cohort=True).null,
            gene_verdicts=judged.gene_verdicts[order],
            programs=programs,
        )


def _with_programs(verdicts: Ints, programs: ProgramFindings) -> tuple[Ints, Ints]:
    """The verdicts with the programs' claims, and the place of each subtype's first claim."""
    rows, subtypes = programs.interactions, programs.row_subtypes
    verdicts, first = verdicts.copy(), np.full(len(verdicts), len(rows))
    verdicts[np.setdiff1d(subtypes[rows.differs], np.flatnonzero(verdicts == SPECIFIC))] = DIFFERS
    verdicts[subtypes[rows.specific]] = SPECIFIC
    np.minimum.at(first, subtypes[rows.differs], np.flatnonzero(rows.differs))
    return verdicts, first
