"""Running the product on an experiment, and scoring its lists."""

import numpy as np

import cams

SHORT = {"chains": 2, "burn_in": 200, "sweeps": 400, "extensions": 0, "draws": 100}
"""Short chains, for the error rates that take hundreds of runs."""


def analyse(values, treatments, times=None, **parameters):
    """The result, and its table of genes in the order of `values`."""
    design = {"treatment": treatments} | ({} if times is None else {"time": times})
    columns = {name: name for name in design}
    result = cams.differential_expression(
        values, design, scale="log", threads=1, **columns, **parameters
    )
    return result, result.genes.set_index(result.genes["gene"].astype(int)).sort_index()


def calls(fdr, differential):
    """True calls at 5%, and the false share of all calls."""
    called = np.asarray(fdr) <= 0.05
    return np.sum(called & differential), np.sum(called & ~differential) / max(called.sum(), 1)


def false_share(ranks, differential, top):
    return 1 - differential[np.argsort(np.asarray(ranks), kind="stable")[:top]].mean()
