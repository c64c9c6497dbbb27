"""A search run only as far as its verdicts. N01 has no part in them."""

from dataclasses import dataclass

import numpy as np

from cams_core.cohort import Cohort
from cams_core.findings import Judgement
from cams_core.inference.verdicts import NONE, SPECIFIC
from cams_core.outcome import Outcome
from cams_core.overlap import jaccard
from cams_core.search import SubtypeSearch
from cams_core.settings import SearchSettings
from cams_core.stages import run_stages

WITHOUT_PROGRAMS = {"proposers": ["modules", "trees"], "programs": False}
WITHOUT_OUTCOME = ("programs", "candidates")
SUCCESS = 0.8
"""A subtype is the planted one if their Jaccard index is above this."""


@dataclass(frozen=True)
class Judged:
    members: np.ndarray
    judgement: Judgement
    state: dict

    def on_top(self, planted):
        """Whether the top subtype is associated and is the planted one."""
        top = self.judgement.order[:1]
        right = jaccard(self.members[top], planted)[:, 0] > SUCCESS
        return bool((right & (self.judgement.verdicts[top] != NONE)).any())

    def specific(self, group):
        """Whether any subtype that is this group is called specific."""
        right = jaccard(self.members, group)[:, 0] > SUCCESS
        return bool((self.judgement.verdicts[right] == SPECIFIC).any())


def judge(expression, outcome, supplied=None, *, earlier=None, truth=None, **settings):
    """Run the search on one core.

    `earlier` is the state of a run on the same matrix. With `truth`, give up and return
    None if it was not proposed.
    """
    cohort = Cohort(
        expression, outcome if isinstance(outcome, Outcome) else Outcome("binary", outcome)
    )
    search = SubtypeSearch(cohort, SearchSettings(**settings), supplied)
    state = {name: earlier[name] for name in WITHOUT_OUTCOME if name in (earlier or {})}
    for stage in search.stages[len(state) : -1]:
        state = run_stages([stage], 1, earlier=state)
        if "candidates" not in state:
            continue
        members = search.candidates(state).members
        if truth is not None and jaccard(members, truth).max(initial=0) <= SUCCESS:
            return None
    return Judged(search.candidates(state).members, search.judgement(state), state)


def search_subtypes(expression, outcome, settings, supplied=None, threads=1):
    """The findings of a whole search on bare arrays."""
    search = SubtypeSearch(Cohort(expression, outcome), settings, supplied)
    return search.findings(run_stages(search.stages, threads))
