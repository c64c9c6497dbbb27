"""The subtype search, as stages: propose, test association, test specificity, count N01, rank."""

from collections.abc import Mapping, Sequence

import numpy as np

from cams_core.arrays import Bools, Floats
from cams_core.candidates import Candidates
from cams_core.cohort import Cohort
from cams_core.cost import Cost
from cams_core.errors import InputError
from cams_core.fdr.n01 import pooled_p_values
from cams_core.fdr.stage import n01_stage
from cams_core.fdr.standard import standard_fdr
from cams_core.findings import Findings
from cams_core.inference.association import association_scores
from cams_core.inference.p_values import min_p, tail_share
from cams_core.inference.rounds import PermutationTest
from cams_core.inference.specificity import Contrasts
from cams_core.inference.verdicts import (
    FAMILY_JACCARD,
    Judgement,
    analysis_verdict,
    subtype_verdicts,
)
from cams_core.kernel import TOP
from cams_core.labelings import Labelings
from cams_core.once import once
from cams_core.outcome import Outcome
from cams_core.overlap import distinct_splits, follow_leaders
from cams_core.proposers.base import Space
from cams_core.proposers.stage import candidate_stage
from cams_core.settings import SearchSettings
from cams_core.stages import Arrays, Stage, State, run_stages


class SubtypeSearch:
    """One search. Creating it checks the input; `stages` do the work; `findings` reads them.

    Args:
        cohort: The expression and the outcome.
        settings: How to search.
        supplied: Named groups, as masks over all patients, to test besides the proposed ones.
        bystanders: Further labelings of the tested patients, such as training folds, that get
            association scores at almost no cost; see `bystander_scores`.
    """

    def __init__(
        self,
        cohort: Cohort,
        settings: SearchSettings,
        supplied: Mapping[str, Bools] | None = None,
        bystanders: Labelings | None = None,
    ) -> None:
        genes, patients = cohort.expression.shape
        least = settings.smallest_subtype(patients)
        if not supplied and not settings.proposers:
            raise InputError("There is nothing to test: name a proposer, or supply patient groups.")
        if not supplied and patients < 2 * least:
            raise InputError(
                f"Too few patients: the matrix has {patients}, and splitting it into two subtypes "
                f"of 'min_patients' = {least} needs {2 * least}."
            )
        self.cohort, self.settings, self._bystanders = cohort, settings, bystanders
        cost = Cost(genes, patients, len(cohort.tested), settings)
        self._association = PermutationTest(
            name="association",
            label="Testing association",
            seconds=cost.subtypes * cost.association(1000),
            per_shard=cost.per_shard(cost.association(250)),
            settings=settings,
            groups=self._groups,
            draw=self._labelings,
            score=self._score_association,
            best_p=_p_any,
        )
        self._specificity = PermutationTest(
            name="specificity",
            label="Testing specificity",
            seconds=cost.subtypes / 2 * cost.specificity(1000),
            per_shard=cost.per_shard(cost.specificity(250)),
            settings=settings,
            groups=self._splits_if_any_is_associated,
            draw=self._signs,
            score=self._score_specificity,
            best_p=_p_any,
        )
        space = Space(lambda: cohort.prepared, settings)
        self.stages: list[Stage] = [
            candidate_stage(space, supplied or {}, cost.proposing),
            *self._association.stages,
            *self._specificity.stages,
            n01_stage(cohort, settings, cost, self._groups),
        ]

    def candidates(self, state: State) -> Candidates:
        return Candidates(**state["candidates"])

    def bystander_scores(self, state: State) -> Floats:
        """Candidates by the plain and whitened score by bystanders."""
        return state["association"]["bystanders"][:-1, :2]

    def _groups(self, state: State) -> Sequence[Bools | None]:
        """The candidates, and last the whole cohort."""
        return [*state["candidates"]["members"], None]

    def _labelings(self, count: int, random: np.random.Generator, first: bool) -> Labelings:
        labelings = self.cohort.design.permuted(count, random)
        if first:
            labelings = self.cohort.design.observed + labelings
        return labelings + self._bystanders if first and self._bystanders else labelings

    def _score_association(
        self, members: Bools | None, labelings: Labelings, first: bool
    ) -> tuple[Floats, Arrays]:
        scores, genes = association_scores(self.cohort, self.cohort.group(members), labelings)
        # The whole cohort has rows of its own, to stay out of the search's maxima.
        rows = [0 * scores, scores] if members is None else [scores, 0 * scores]
        return np.vstack(rows), {"genes": genes}

    def _p_association(self, state: State) -> tuple[float, Floats]:
        """`p_any`, and the p-value of each group."""
        null, observed = self._association.maxima(state), state["association"]["observed"].T
        subtypes, cohort = min_p(null[:2], observed[:2, :-1]), min_p(null[2:], observed[2:, -1:])
        return _p_any(null), np.concatenate([subtypes, cohort])

    def _splits_if_any_is_associated(self, state: State) -> Sequence[Bools | None]:
        p_any, p_groups = self._p_association(state)
        if max(p_any, p_groups[:-1].min(initial=1)) > self.settings.alpha:
            return []
        members = state["candidates"]["members"]
        return list(members[distinct_splits(members)[0]])

    @once
    def _contrasts(self) -> Contrasts:
        return Contrasts(self.cohort)

    def _signs(self, count: int, random: np.random.Generator, first: bool) -> Floats:
        signs = random.choice([-1.0, 1.0], (count, len(self.cohort.tested)))
        return np.vstack([np.ones(signs.shape[1]), signs]) if first else signs

    def _score_specificity(
        self, members: Bools | None, signs: Floats, first: bool
    ) -> tuple[Floats, Arrays]:
        assert members is not None
        scores, genes = self._contrasts.scores(members, signs, first)
        if not first:
            return scores[None], {}
        return scores[None], {
            "genes": genes,
            "larger": self._contrasts.larger_effect(members, genes),
        }

    def judgement(self, state: State) -> Judgement:
        """The outcome of the two tests. It does not need the last stage, N01."""
        members, alpha = self.candidates(state).members, self.settings.alpha
        association, specificity = state["association"], state["specificity"]
        p_any, p_association = self._p_association(state)
        scores = np.full((len(members) + 1, 3), np.nan)
        scores[:, :2] = association["observed"][:, :2] + association["observed"][:, 2:]
        genes = np.full((len(members) + 1, 3, TOP), -1, np.int32)
        genes[:, :2] = association["genes"]
        p_specific, inside = np.full(len(members), np.nan), np.zeros(len(members), bool)
        if specificity:
            scored, split = distinct_splits(members)
            scores[:-1, 2] = specificity["observed"][split, 0]
            genes[:-1, 2] = specificity["genes"][split]
            is_complement = members[:, 0] != members[scored[split], 0]
            inside = specificity["larger"][split, is_complement.astype(int)]
            p_specific = tail_share(self._specificity.maxima(state)[0], scores[:-1, 2])

        verdicts = subtype_verdicts(p_any, p_association[:-1], p_specific, inside, alpha)
        # Strong signals tie at the smallest p-value. By association alone a cohort-wide signal
        # would then favour the largest group, so the contrast counts too.
        strength = scores[:-1, 1] + np.where(inside, scores[:-1, 2], 0)
        return Judgement(
            verdict=analysis_verdict(p_any, p_association[-1], verdicts, alpha),
            p_any=p_any,
            order=np.lexsort((-strength, p_association[:-1], verdicts)),
            verdicts=verdicts,
            p_specific=p_specific,
            p_association=p_association,
            scores=scores,
            score_genes=genes,
        )

    def findings(self, state: State) -> Findings:
        candidates, judged, n01 = self.candidates(state), self.judgement(state), state["n01"]
        n01_p, n01_q = np.full((2, len(candidates)), np.nan)
        counted = np.isfinite(n01["counts"][:-1, 0])
        n01_p[counted] = pooled_p_values(n01["counts"][:-1][counted])
        n01_q[counted] = standard_fdr(n01_p[counted])

        order = judged.order
        groups = np.append(order, len(order))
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
            p_association=judged.p_association[groups],
            scores=judged.scores[groups],
            score_genes=judged.score_genes[groups],
            n01=n01["counts"][groups, 0],
            ratio=n01["ratio"][groups],
            z_counts=n01["z_counts"][groups],
            null_tails=n01["null_tails"][groups],
            null_share=n01["null_share"][groups],
            association_null=self._association.maxima(state),
            specificity_null=(
                self._specificity.maxima(state)[0] if state["specificity"] else np.zeros(0)
            ),
        )


def _p_any(null: Floats) -> float:
    """The p-value of the observed labeling's best score of any kind."""
    return float(min_p(null, null[:, :1])[0])


def search_subtypes(
    expression: Floats,
    outcome: Outcome,
    settings: SearchSettings | None = None,
    supplied: Mapping[str, Bools] | None = None,
    threads: int | None = None,
) -> Findings:
    """Run a search on bare arrays, genes by patients."""
    search = SubtypeSearch(Cohort(expression, outcome), settings or SearchSettings(), supplied)
    return search.findings(run_stages(search.stages, threads))
