"""How often each method puts a planted subtype on top, over random cells of the grid."""

from functools import lru_cache, partial

from benchmarks.search.grid import FACTORS, REPORTED, SUCCESS, draw_cell
from benchmarks.search.peers import cluster_then_limma, paper_procedure
from benchmarks.search.runs import arguments, recorded
from cams_core.overlap import jaccard
from tests.core.judged import judge


def _ours(cell, supplied=None, **settings):
    return judge(cell.expression, cell.outcome, supplied, permutations=99, **settings)


def default(cell):
    found = _ours(cell)
    overlap = jaccard(found.members, cell.members).max(initial=0)
    # Where the true group was proposed, telling the search about it would change nothing.
    told = found if overlap == 1 else _ours(cell, {"truth": cell.members})
    return {
        "default": found.on_top(cell.members),
        "default, proposed": overlap > SUCCESS,
        "told the group": told.on_top(cell.members),
    }


def one_proposer(name):
    def method(cell):
        found = _ours(cell, proposers=[name], max_subtypes=None, truth=cell.members)
        return {f"{name} alone": found is not None and found.on_top(cell.members)}

    return method


METHODS = {
    "default": default,
    "trees": one_proposer("trees"),
    "spectral": one_proposer("spectral"),
    "paper": paper_procedure,
    "consensus": partial(cluster_then_limma, "consensus"),
    "unpast": partial(cluster_then_limma, "unpast"),
}
FIRST_SEED = 100
"""Earlier seeds were looked at while the proposer was being built."""
_cell = lru_cache(1)(draw_cell)


def run(cohort, seed, method):
    cell = _cell(cohort, seed)
    unsolvable = cell.unsolvable()
    return cell.factors | ({"unsolvable": unsolvable} if unsolvable else METHODS[method](cell))


def main():
    options = arguments(__doc__, 25, METHODS)
    keys = [
        {"cohort": cohort, "seed": seed, "method": method}
        for seed in range(FIRST_SEED, FIRST_SEED + options.runs)
        for cohort in REPORTED
        for method in options.only
    ]
    table = recorded(options.record, keys, run).drop(columns="method")
    cells = table.groupby(["cohort", "seed"]).first().reset_index()
    left_out = cells[cells["unsolvable"].notna()]
    print(left_out[["cohort", "seed", "unsolvable", *list(FACTORS)[:5]]].to_string(index=False))
    cells = cells[cells["unsolvable"].isna()]
    scores = cells.drop(columns=["cohort", "seed", "unsolvable", *FACTORS]).astype(float)
    print(scores.agg(["sum", "count", "mean"]).T.round(2))
    for factor in ("cohort", *FACTORS):
        print(scores.groupby(cells[factor]).mean().filter(regex="^[^,]*$").round(2).to_string())


if __name__ == "__main__":
    main()
