"""A stretch of one chain. It starts from arrays and ends in arrays, so any worker can run it."""

import math

import numpy as np
from scipy.special import gammaln

from cams_core.arrays import Floats, Ints
from cams_core.compiling import kernel
from cams_core.mixture.clusters import CHANGED, NULL, SIZE, Base, evidence, gene_rows, tally
from cams_core.mixture.hypotheses import Hypothesis
from cams_core.mixture.mass import draw_masses
from cams_core.mixture.missing import complete
from cams_core.mixture.prepare import PreparedExperiment
from cams_core.mixture.sampler import TRACES, Chain, Draw, Moves, advance
from cams_core.mixture.settings import MixtureSettings, Sampler
from cams_core.stages import Arrays, checkpoint

CLUSTERS_PER_LOT = 256
SWEEPS_AT_ONCE = 10
MOVES: dict[Sampler, Moves] = {
    "gibbs": Moves(proposals=0),
    "sequential": Moves(proposals=5),
    "jain_neal": Moves(proposals=5, scans=3),
}


def start_chain(data: PreparedExperiment, apart: bool, rng: np.random.Generator) -> Chain:
    """Every gene alone, or all together: the two extremes, which must come to agree."""
    genes = len(data.genes)
    alone = np.arange(genes, dtype=np.int32)
    chain = Chain(
        labels=alone * apart,
        gene_flags=np.full(genes, CHANGED, np.int8),
        null_share=np.array([data.null_share]),
        noise_labels=np.zeros(genes, np.int32),
        precisions=np.array(data.precisions),
        z=np.array(data.z),
        within=np.array(data.within),
    )
    complete(chain.z, chain.within, data.gaps, alone, np.array(data.z), chain.precisions, rng)
    return chain


def save_chain(chain: Chain, data: PreparedExperiment, lots: int) -> Arrays:
    """Only genes with missing values have a z and W of their own in each chain."""
    drawn = {"z": chain.z[data.gaps.genes], "within": chain.within[data.gaps.genes]}
    return chain._asdict() | drawn | {"lots": np.array(lots)}


def load_chain(saved: Arrays, index: int, data: PreparedExperiment) -> Chain:
    arrays = {name: np.array(saved[name][index]) for name in Chain._fields}
    z, within = np.array(data.z), np.array(data.within)
    z[data.gaps.genes], within[data.gaps.genes] = arrays["z"], arrays["within"]
    return Chain(**arrays)._replace(z=z, within=within)


def burn_in(
    data: PreparedExperiment, settings: MixtureSettings, index: int, rng: np.random.Generator
) -> Arrays:
    """The number of lots follows the number of clusters here, and is fixed afterwards."""
    model, chain = data.model(settings), start_chain(data, index % 2 == 0, rng)
    traces, ignored = np.empty((SWEEPS_AT_ONCE, len(TRACES))), np.zeros(len(data.genes))
    for _ in range(math.ceil(settings.burn_in / SWEEPS_AT_ONCE)):
        checkpoint()
        moves = MOVES[settings.sampler]._replace(lots=lots_for(chain))
        advance(model, chain, moves, traces, ignored, rng)
    return save_chain(chain, data, lots_for(chain))


def lots_for(chain: Chain) -> int:
    return max(1, int(chain.labels.max()) // CLUSTERS_PER_LOT)


@kernel
def _total_evidence(sums: Floats, null_share: float, base: Base) -> float:
    total = 0.0
    for cluster in range(len(sums)):
        total += evidence(sums, cluster, null_share, base)[0]
    return total


def log_posterior(
    rows: Floats, labels: Ints, null_share: float, base: Base, log_count_prior: Floats
) -> float:
    """A partition's log posterior given pi_0, up to a constant."""
    sums = tally(rows, labels, int(labels.max()) + 1)
    prior = log_count_prior[len(sums)] + gammaln(sums[:, SIZE]).sum()
    return float(prior + _total_evidence(sums, null_share, base))


def _squares(means: Floats, variances: Floats, weights: Floats) -> Floats:
    """Each cluster's expected sum of the squared combinations."""
    return ((means @ weights.T) ** 2).sum(axis=1) + variances @ (weights**2).sum(axis=0)


def _without_shared_noise(
    data: PreparedExperiment, base: Base, chain: Chain, draw: Draw, rng: np.random.Generator
) -> Draw:
    """Split each cluster's theta into its effects and its shared noise, and keep the effects."""
    if not data.correlation:
        return draw
    means, variances, thetas = (part[:, : data.variances.shape[1]] for part in draw)
    member = np.unique(chain.labels, return_index=True)[1]
    shares = (data.variances / (data.variances + data.correlation))[chain.gene_flags[member]]
    doubt = shares * base.variances[NULL, -1]
    if base.conjugate:
        doubt /= chain.precisions[member, None]
    return shares * means, shares**2 * variances + doubt, rng.normal(shares * thetas, doubt**0.5)


def sample(
    data: PreparedExperiment,
    hypothesis: Hypothesis,
    settings: MixtureSettings,
    saved: Arrays,
    index: int,
    sweeps: int,
    draws: int,
    rng: np.random.Generator,
) -> Arrays:
    """Continue chain `index`, and return its new state, traces, kept draws and running sums."""
    model, chain = data.model(settings), load_chain(saved, index, data)
    moves = MOVES[settings.sampler]._replace(lots=int(saved["lots"][index]))
    genes = len(data.genes)
    tested, alike = (data.weights[hypothesis.rows(role)] for role in ("tested", "alike"))
    tested_axes = np.linalg.svd(tested)[2][: data.tested]
    # SIMTAC's precisions and any missing values are held fixed, so that draws can be compared.
    fixed_rows = gene_rows(
        np.array(data.z), np.array(data.within), np.array(data.precisions), model.effects
    )

    traces, null_chances = np.empty((sweeps, len(TRACES))), np.zeros(genes)
    theta_sums, q_sums, size_sums = (
        np.zeros((genes, tested.shape[1])),
        np.zeros(genes),
        np.zeros(genes),
    )
    kept, thetas, scores = [], [], []
    for stretch in np.array_split(traces, min(draws, sweeps)):
        for start in range(0, len(stretch), SWEEPS_AT_ONCE):
            checkpoint()
            part = stretch[start : start + SWEEPS_AT_ONCE]
            draw = advance(model, chain, moves, part, null_chances, rng)
        means, variances, theta = _without_shared_noise(data, model.effects, chain, draw, rng)
        labels = chain.labels
        theta_sums += means[labels]
        q_sums += (_squares(means, variances, tested) - _squares(means, variances, alike))[labels]
        size_sums += chain.precisions * _squares(means, variances, tested_axes)[labels]
        kept.append(labels.astype(np.min_scalar_type(genes)))
        thetas.append(theta.astype(np.float32))
        null_share = float(chain.null_share[0])
        scores.append(
            log_posterior(fixed_rows, labels, null_share, model.effects, data.log_count_prior)
        )
    masses = draw_masses(traces[:, 0].astype(int), genes, rng)
    return save_chain(chain, data, moves.lots) | {
        "traces": np.column_stack([traces, masses]),
        "null_chances": null_chances,
        "theta_sums": theta_sums,
        "q_sums": q_sums,
        "size_sums": size_sums,
        "draws": np.array(kept),
        "thetas": np.vstack(thetas),
        "log_posteriors": np.array(scores),
    }
