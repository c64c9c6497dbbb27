"""The paper's simulation: estimated FDR against the true false proportion."""

import numpy as np

from cams_core.cohort import Cohort
from cams_core.fdr.n01 import count_n01
from cams_core.fdr.standard import standard_fdr
from cams_core.fdr.svd import svd_estimate
from cams_core.genes import gene_tests, ranked_genes
from cams_core.outcome import Outcome
from cams_core.simulate import paper_model

TOPS = np.array([100, 150, 200, 300])


def one_run(mu, seed):
    random = np.random.default_rng(seed)
    truth = paper_model(random, mu)
    cohort = Cohort(truth.expression, Outcome("binary", truth.outcome))
    group = cohort.group()
    genes = ranked_genes(cohort, group)
    false = np.cumsum(~np.isin(genes, truth.outcome_genes)) / np.arange(1, len(genes) + 1)
    found = count_n01(cohort, group, 2, random)
    return {
        "true": false[TOPS - 1],
        "corrected": found.curve.fdr_by_rank()[TOPS - 1],
        "svd": svd_estimate(cohort, group, seed).fdr_by_rank()[TOPS - 1],
        "standard": standard_fdr(gene_tests(cohort, group, genes).p)[TOPS - 1],
        "N01, its false share": np.array([found.counts[0], false[found.counts[0] - 1]]),
    }


def means(mu, runs):
    results = [one_run(mu, seed) for seed in range(runs)]
    return {name: np.mean([run[name] for run in results], axis=0) for name in results[0]}
