"""Claims of any kind when outcomes are shuffled within five studies whose event rates differ.

The rates run from 12% to 33%. ER and the signatures are supplied, with or without a blind search,
on a fixed 400 of the genes that all have and 200 that some lack.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from benchmarks.search.runs import arguments, recorded
from benchmarks.studies.breast import pooled
from cams.jobs.kind import Inputs
from cams.reading.assembly.matrix import picked
from cams.reading.gene_sets import read_gmt
from cams.search.parameters import SearchParameters
from cams.search.plan import SearchPlan
from cams_core.stages import run_stages
from tests.core.judged import WITHOUT_OUTCOME
from tests.needs import shared_data

SIGNATURES = read_gmt(shared_data("cohorts/breast_signatures.gmt"))
SEARCHES = {"named": {"proposers": [], "programs": False}, "blind": {"max_subtypes": 20}}
_found = {name: {} for name in SEARCHES}


@cache
def panel():
    whole, random = pooled(), np.random.default_rng(0)
    everywhere = np.isfinite(whole.values).all(axis=1)
    kept = np.isin(whole.gene_ids, [gene for genes in SIGNATURES.values() for gene in genes])
    kept[random.permutation(np.flatnonzero(everywhere))[:400]] = True
    kept[random.permutation(np.flatnonzero(~everywhere))[:200]] = True
    return replace(
        whole, values=whole.values[kept], gene_ids=picked(whole.gene_ids, kept), symbols=None
    )


def run(part, seed):
    """Programs and candidates do not depend on the outcome, so the runs share them."""
    dataset, random = panel(), np.random.default_rng(seed)
    order = np.lexsort((random.random(len(dataset.sample_ids)), dataset.studies.cat.codes))
    moved = {name: dataset.clinical[name].to_numpy()[order] for name in ("event", "time")}
    parameters = SearchParameters(
        outcome="event",
        time="time",
        groups=["er"],
        signatures=SIGNATURES,
        permutations=199,
        seed=seed,
        **SEARCHES[part],
    )
    shuffled = replace(dataset, clinical=dataset.clinical.assign(**moved))
    search = SearchPlan(Inputs(shuffled), parameters).search
    state = run_stages(search.stages[len(_found[part]) : -1], 1, earlier=_found[part])
    _found[part].update({name: state[name] for name in WITHOUT_OUTCOME})
    judged = search.judgement(state)
    rows = judged.programs.interactions
    return {"search": judged.p_any <= 0.05, "hypotheses": rows.differs[rows.prior].any()}


if __name__ == "__main__":
    options = arguments(__doc__, 100, SEARCHES)
    keys = [{"part": part, "seed": seed} for part in options.only for seed in range(options.runs)]
    table = recorded(options.record, keys, run)
    print(table.groupby("part").agg({"search": "sum", "hypotheses": "sum", "seed": "count"}))
