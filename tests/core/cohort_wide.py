"""Cohorts in which genes predict the outcome equally in everyone, so no subtype is specific."""

import numpy as np

from cams_core.simulate import random_outcome

SHARE, EFFECT = 2000 / 12625, 0.5
"""The share of genes that differ between the classes, and by how many standard deviations."""


def _some(random, count, share=SHARE):
    return random.permutation(count)[: round(share * count)]


def _shifted(values, outcome, random, effect=EFFECT):
    values, genes = values.copy(), _some(random, len(values))
    sizes = effect * values[genes].std(axis=1) * random.choice([-1, 1], len(genes))
    values[genes] += np.outer(sizes, outcome)
    return values


def balanced(values, random):
    outcome = random_outcome(random, values.shape[1])
    return _shifted(values, outcome, random), outcome


def rare(values, random):
    """One patient in seven has the event."""
    outcome = random_outcome(random, values.shape[1], 0.15)
    return _shifted(values, outcome, random, 2 * EFFECT), outcome


def outliers(values, random):
    """Four patients are three times as far out, and one cell in 200 is wild."""
    outcome = random_outcome(random, values.shape[1], 0.3)
    deviation = values.std(axis=1, keepdims=True)
    values = _shifted(values, outcome, random)
    values[:, random.permutation(len(outcome))[:4]] *= 3
    wild = random.random(values.shape) < 0.005
    return values + wild * deviation * random.normal(0, 6, values.shape), outcome


def counts(values, random):
    """Log counts per million of overdispersed counts, many of them low, at unequal depths."""
    outcome = random_outcome(random, values.shape[1], 0.3)
    values = _shifted(values / values.std(), outcome, random, 1.5 * EFFECT)
    depth = random.lognormal(0, 0.4, len(outcome))
    mean = 2 ** (random.normal(5, 2.5, (len(values), 1)) + values.clip(-8, 8)) * depth
    reads = random.poisson(mean * random.gamma(10, 0.1, values.shape))
    return np.log2((reads / depth + 2) * 1e6 / (reads / depth).sum(axis=0).mean()), outcome


def variances(values, random):
    """Some genes are twice as spread out in the event class, and others have added noise there."""
    outcome = random_outcome(random, values.shape[1], 0.3)
    values = values.copy()
    scaled, noisy = np.array_split(_some(random, len(values), 2 * SHARE), 2)
    values[scaled] *= 1 + outcome.astype(np.float32)
    noise = random.standard_normal((len(noisy), len(outcome))) * outcome
    values[noisy] += np.sqrt(3) * values[noisy].std(axis=1, keepdims=True) * noise
    return _shifted(values, outcome, random), outcome


SCENARIOS = {make.__name__: make for make in (balanced, rare, outliers, counts, variances)}
