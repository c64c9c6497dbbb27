"""Each finding's effects by study, their heterogeneity, and what holds with a study left out."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from cams.search.programs.describing import estimates
from cams.search.programs.documents import EffectInterval, Finding, ProgramSummary
from cams.search.programs.sentences import spelled
from cams.search.studies.documents import AcrossStudies, InStudy
from cams.wording import listing
from cams_core.arrays import Floats, Ints
from cams_core.cohort import Cohort
from cams_core.flat import rebuilt
from cams_core.meta import Pooled, pool
from cams_core.programs.across_studies import differences, study_effects
from cams_core.programs.claims import ProgramFindings, judge
from cams_core.programs.interaction import Effects, can_fit
from cams_core.programs.scan import Multipliers, Scanned, cohort_model, prior_pairs, scan_split
from cams_core.programs.structure import Structure
from cams_core.settings import SearchSettings
from cams_core.stages import Arrays, Stage, State

LEFT_OUT = "left-out"


def left_out_stages(cohort: Cohort, settings: SearchSettings, search: list[Stage]) -> list[Stage]:
    """One stage if there are studies, which repeats the `search`'s scan without each in turn.

    Programs and splits saw no outcome, so they stay. Its `p_differs` has shape (studies, splits,
    programs).
    """
    if cohort.studies is None:
        return []
    seconds = sum(stage.seconds for stage in search if stage.name == "interactions")
    studies, rows = cohort.studies, "findings.programs.interactions."

    def count(state: State) -> int:
        told = (state["ranking"].get(rows + name, np.zeros(0)) for name in ("prior", "differs"))
        return int(studies.max()) + 1 if any(column.any() for column in told) else 0

    def shard(state: State, study: int) -> Arrays:
        structure, found = rebuilt(Structure, state["programs"]), state["ranking"]
        outcome = cohort.outcome
        outcome = replace(outcome, values=np.where(studies == study, np.nan, outcome.values))
        p = np.full((1, len(structure.splits), len(structure.programs)), np.nan)
        if not can_fit(outcome.take(outcome.tested)):
            return {"p_differs": p}
        blind = (found[rows + "differs"] & ~found[rows + "prior"]).any()
        whole = cohort_model(structure, outcome)
        draws = Multipliers(settings.seed, whole)
        scans = [
            scan_split(structure, split, outcome, whole, draws)
            if needed
            else Scanned.untested(structure, 1)
            for split, needed in enumerate(prior_pairs(structure).any(axis=1) | blind)
        ]
        again = judge(structure, Scanned.stacked(scans), False, settings.alpha)
        p[0, again.split, again.program] = again.p_differs
        return {"p_differs": p}

    return [Stage(LEFT_OUT, "Leaving each study out", seconds * (studies.max() + 1), count, shard)]


class StudyEvidence:
    """`names` are the studies' in the order of their codes, and `p_without` that stage's array."""

    def __init__(
        self,
        found: ProgramFindings,
        cohort: Cohort,
        names: list[str],
        p_without: Floats,
        alpha: float,
    ) -> None:
        assert cohort.studies is not None
        self.found, self.outcome, self.studies = found, cohort.outcome, cohort.studies
        self.names, self.p_without, self.alpha = names, p_without, alpha

    def of_stories(self, summary: ProgramSummary, prefix: str) -> list[AcrossStudies]:
        rows, described = self.found.interactions, []
        programs = np.array([program.program for program in summary.programs], object)[rows.program]
        for story in summary.stories:
            subtype = int(story.subtype_id.removeprefix(f"{prefix}-")) - 1
            row = np.argmax((self.found.row_subtypes == subtype) & (programs == story.program))
            described.append(self._across(story, int(row)))
        return described

    def _estimate(self, estimate: float, error: float) -> EffectInterval | None:
        return estimates(Effects(np.array([estimate]), np.array([error])), self.outcome.family)[0]

    def _pooled(self, found: Pooled) -> EffectInterval | None:
        return self._estimate(found.estimate, found.error)

    def _across(self, story: Finding, row: int) -> AcrossStudies:
        rows = self.found.interactions
        split, program = rows.split[row], rows.program[row]
        sides = self.found.splits.sides[split]
        sides = np.where(sides < 0, -1, sides == rows.side[row])
        own = study_effects(
            self.outcome, self.found.programs.scores[[program]], sides, self.studies
        )
        own = Effects(own.estimates[0], own.errors[0])
        gaps = differences(own)
        whole = pool(gaps.estimates, gaps.errors)
        outside, inside = map(self._pooled, map(pool, own.estimates.T, own.errors.T))
        spread = ("q", "p_heterogeneity", "i_squared", "tau_squared")
        across = AcrossStudies(
            subtype_id=story.subtype_id,
            program=story.program,
            group=story.group,
            sentence="",
            studies=[
                self._in_study(study, sides, own, whole, p)
                for study, p in enumerate(self.p_without[:, split, program])
            ],
            inside=inside,
            outside=outside,
            difference=self._pooled(whole),
            random_effects=self._estimate(whole.random_estimate, whole.random_error),
            **{name: _known(getattr(whole, name)) for name in spread},
        )
        across.sentence = self._agreement(across, gaps.estimates * whole.estimate > 0)
        if story.verdict != "none":
            across.sentence += f" {self._leaving_out(across.studies)}"
        return across

    def _in_study(self, study: int, sides: Ints, own: Effects, whole: Pooled, p: float) -> InStudy:
        gaps, here = differences(own), (self.studies == study) & self.outcome.tested & (sides >= 0)
        others = pool(np.delete(gaps.estimates, study), np.delete(gaps.errors, study))
        held_out = ndtr(-np.sign(others.estimate) * gaps.z[study])
        outside, inside = map(self._estimate, own.estimates[study], own.errors[study])
        return InStudy(
            study=self.names[study],
            patients_inside=(sides[here] == 1).sum(),
            patients_outside=(sides[here] == 0).sum(),
            events=self.outcome.family.event_count(self.outcome.values[here]),
            inside=inside,
            outside=outside,
            difference=self._estimate(gaps.estimates[study], gaps.errors[study]),
            weight=whole.weights[study],
            without=self._pooled(others),
            p_without=_known(p),
            p_held_out=_known(held_out),
            replicates=bool(max(p, held_out) <= self.alpha) if np.isfinite(p + held_out) else None,
        )

    def _agreement(self, across: AcrossStudies, agrees: np.ndarray) -> str:
        judged = [study for study in across.studies if study.difference]
        if across.difference is None or across.p_heterogeneity is None:
            return "Fewer than two studies have enough events on both sides to be compared."
        gap = "ratio" if self.outcome.family.has_events else "difference"
        alike = (
            "differ in it" if across.p_heterogeneity <= self.alpha else "are not shown to differ"
        )
        return (
            f"Within studies, the {gap} of the two effects is "
            f"{spelled(**dict(across.difference))}, in the same direction in {agrees.sum()} of "
            f"{len(judged)}. The studies {alike} (heterogeneity p = {across.p_heterogeneity:.2g}, "
            f"I² = {across.i_squared:.0%})."
        )

    def _leaving_out(self, studies: list[InStudy]) -> str:
        needed = [own.study for own in studies if (own.p_without or 1) > self.alpha]
        if len(needed) == len(studies):
            return "It needs every study: with any one left out, it is not found."
        stays = "It is found again with any one study left out."
        if needed:
            stays = f"It is not found without {'any one of ' * (len(needed) > 1)}{listing(needed)}."
        if confirmed := [own.study for own in studies if own.replicates]:
            return f"{stays} Found in the others, it replicates in {listing(confirmed)}."
        return f"{stays} No study that was left out confirms it on its own."


def _known(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
