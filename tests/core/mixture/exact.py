"""The enumerated posterior of a few genes, and a sampler's distance from it.

BEMMA's marginals come from the dense multivariate t density of the raw values, missing ones left
out, and the mass and null share are integrated numerically, so no formula of the samplers is used.
SIMTAC's precisions are integrated by importance sampling.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product
from unittest.mock import patch

import numpy as np
from scipy import integrate, stats
from scipy.linalg import block_diag
from scipy.special import betaln, gammaln, logsumexp, softmax

from cams_core.arrays import Floats, Ints
from cams_core.compiling import kernel
from cams_core.mixture.hypotheses import state_hypothesis
from cams_core.mixture.layout import lay_out
from cams_core.mixture.mass import log_count_prior
from cams_core.mixture.prepare import PreparedExperiment, prepare, with_residual_coordinates
from cams_core.mixture.reduction import turn_to_hypothesis
from cams_core.mixture.sampler import Chain, Model, Moves, advance
from cams_core.mixture.segments import start_chain
from cams_core.mixture.settings import MixtureSettings

TREATMENTS, TIMES = list("AAAAABBBBB"), list("1122211112")
SAMPLERS = {
    "Gibbs": Moves(proposals=0),
    "Gibbs in 3 lots": Moves(lots=3, proposals=0),
    "Jain-Neal": Moves(gibbs=False, scans=3),
    "sequential": Moves(gibbs=False),
}
Members = tuple[int, ...]


def partitions(genes: int) -> Iterator[list[Members]]:
    if genes == 0:
        yield []
        return
    for rest in partitions(genes - 1):
        yield [*rest, (genes - 1,)]
        for index, members in enumerate(rest):
            yield [*rest[:index], (*members, genes - 1), *rest[index + 1 :]]


def code(partition: list[Members], genes: int) -> int:
    """Each gene's first companion, as the digits of one number."""
    return sum(members[0] * genes**gene for members in partition for gene in members)


@kernel
def visit(
    model: Model, chain: Chain, moves: Moves, draws: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    genes = len(chain.labels)
    counts, null_chances, trace = (
        np.zeros(genes**genes, np.int64),
        np.zeros(genes),
        np.empty((1, 3)),
    )
    for _ in range(draws):
        advance(model, chain, moves, trace, null_chances, rng)
        number = 0
        for gene in range(genes):
            first = 0
            while chain.labels[first] != chain.labels[gene]:
                first += 1
            number += first * genes**gene
        counts[number] += 1
    return counts, null_chances / draws


class Problem:
    """A few genes in an unbalanced time course. A `mass_rate` of 1 spreads the posterior widely."""

    def __init__(
        self,
        genes: int,
        settings: MixtureSettings,
        missing: bool = False,
        mass_rate: float = 1.0,
        correlation: float = 0.0,
    ) -> None:
        self.genes, self.settings, self.mass_rate = genes, settings, mass_rate
        rng = np.random.default_rng(0)
        self.values = rng.normal(size=(genes, len(TIMES))) * rng.uniform(0.6, 1.6, (genes, 1))
        self.values[: genes // 2, 5:] += 1.5
        if missing:
            self.values[0, [1, 6]] = self.values[1, 9] = self.values[3, [5, 7, 8]] = np.nan
        layout = lay_out(TREATMENTS, TIMES)
        hypothesis = state_hypothesis(layout)
        frame = turn_to_hypothesis(
            layout.nuisance, layout.basis, hypothesis.weights, hypothesis.rows("tested")
        )
        self.data: PreparedExperiment = prepare(self.values, frame, settings)
        if correlation:
            widened = with_residual_coordinates(self.data, self.values, frame)
            self.data = replace(widened, correlation=correlation)
        names = [f"{treatment}@{time}" for treatment, time in zip(TREATMENTS, TIMES, strict=True)]
        self.sample_effects = self.data.weights[[layout.names.index(name) for name in names]]
        self.partitions = list(partitions(genes))
        self.log_priors = np.array([self._log_prior(partition) for partition in self.partitions])
        self.marginal = cache(self._student if settings.model == "bemma" else self._normal)
        if settings.model == "simtac":
            self.precisions = self._precisions_given_residuals(rng, 20_000)
        self.posterior, self.null_chances = self._enumerate()

    def _log_prior(self, partition: list[Members]) -> float:
        def density(mass: float) -> float:
            rising = np.prod(mass + np.arange(self.genes))
            return float(mass ** len(partition) / rising * np.exp(-self.mass_rate * mass))

        area = integrate.quad(density, 0, np.inf)[0]
        return float(np.log(area) + sum(gammaln(len(members)) for members in partition))

    def _student(self, members: Members, flag: int) -> float:
        differences, operators = [], []
        for gene in members:
            seen = np.flatnonzero(np.isfinite(self.values[gene]))
            less_first = np.eye(len(TIMES))[seen[1:]] - np.eye(len(TIMES))[seen[0]]
            differences.append(less_first @ np.nan_to_num(self.values[gene]))
            operators.append(less_first)
        noise, rho = self.data.unit**2 * np.eye(len(TIMES)), self.data.correlation
        effects = self.sample_effects * self.data.variances[flag] @ self.sample_effects.T
        own, stacked = block_diag(*(d @ noise @ d.T for d in operators)), np.vstack(operators)
        scale = (1 - rho) * own + stacked @ (effects + rho * noise) @ stacked.T
        density = stats.multivariate_t(shape=scale, df=2 * self.data.shape)
        return float(density.logpdf(np.concatenate(differences)))

    def _precisions_given_residuals(self, rng: np.random.Generator, count: int) -> Floats:
        data = self.data

        def gamma(members: Members) -> tuple[float, float]:
            degrees, squares = len(members) * data.residual_degrees, data.within[[*members]].sum()
            return data.shape + degrees / 2, data.shape + squares / 2

        constant = data.shape * np.log(data.shape) - gammaln(data.shape)
        scores = [
            sum(constant + gammaln(a) - a * np.log(b) for a, b in map(gamma, partition))
            for partition in self.partitions
        ]
        chosen = rng.choice(len(scores), count, p=softmax(self.log_priors + scores))
        precisions = np.empty((count, self.genes))
        for index, partition in enumerate(self.partitions):
            rows = np.flatnonzero(chosen == index)
            for members in partition:
                shape, rate = gamma(members)
                precisions[np.ix_(rows, members)] = rng.gamma(shape, 1 / rate, (len(rows), 1))
        return precisions

    def _normal(self, members: Members, flag: int) -> Floats:
        noise = np.eye(len(members)) / self.precisions[:, members, None]
        total = np.zeros(len(noise))
        for z, variance in zip(self.data.z[[*members]].T, self.data.variances[flag], strict=True):
            total -= (
                np.linalg.slogdet(noise + variance)[1] + np.linalg.solve(noise + variance, z) @ z
            )
        return total / 2

    def _enumerate(self) -> tuple[Floats, Floats]:
        scores, owners, nulls = [], [], []
        for index, partition in enumerate(self.partitions):
            for flags in product(
                [0, 1] if self.settings.point_mass else [1], repeat=len(partition)
            ):
                score = (
                    logsumexp(sum(map(self.marginal, partition, flags))) + self.log_priors[index]
                )
                if self.settings.point_mass:
                    score += betaln(1 + flags.count(0), 1 + flags.count(1))
                null = [
                    g for members, f in zip(partition, flags, strict=True) if not f for g in members
                ]
                scores.append(score)
                owners.append(index)
                nulls.append(np.isin(np.arange(self.genes), null))
        chances = softmax(scores)
        return np.bincount(owners, chances), chances @ np.array(nulls)

    def errors(self, moves: Moves, draws: int) -> tuple[float, float]:
        """The total variation of the partitions, and the largest error of a gene's probability."""
        rng = np.random.default_rng(1)
        with patch("cams_core.mixture.mass.MASS_RATE", self.mass_rate):
            opening = np.diff(log_count_prior(self.genes))
        model = self.data.model(self.settings)._replace(log_opening=opening)
        counts, null_chances = visit(model, start_chain(self.data, True, rng), moves, draws, rng)
        shares = counts[[code(partition, self.genes) for partition in self.partitions]] / draws
        distance = np.abs(shares - self.posterior).sum() / 2
        return float(distance), float(np.abs(null_chances - self.null_chances).max())
