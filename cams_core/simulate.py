"""Cohorts with a known truth: the paper's model, and subtypes planted in any matrix."""

from dataclasses import dataclass

import numpy as np

from cams_core.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Simulated:
    """A simulated cohort.

    Attributes:
        expression: Genes by patients.
        outcome: 1 for the event, else 0.
        members: The patients of the planted subtype.
        identifier_genes: The genes that are shifted in them.
        outcome_genes: The genes that differ between the outcome classes.
    """

    expression: Floats
    outcome: Floats
    members: Bools
    identifier_genes: Ints
    outcome_genes: Ints


def paper_model(
    random: np.random.Generator,
    mu: float = 2.0,
    mu0: float = 3.0,
    genes: int = 10_000,
    patients: int = 60,
    true_genes: int = 100,
) -> Simulated:
    """Section 4 of Lee et al. (2015): two hidden subtypes, each with balanced outcomes.

    Every gene is raised by mu / 2 in one subtype, chosen at random (equation 6). In that subtype a
    true gene also differs by mu0 between the classes, and has variance 2 (equation 7).
    """
    members = np.arange(patients) < patients // 2
    outcome = (np.arange(patients) % 2).astype(float)
    raised = members == (random.random((genes, 1)) < 0.5)
    expression = random.standard_normal((genes, patients)) + mu / 2 * raised
    signal = random.standard_normal((true_genes, patients)) + mu0 * (outcome - 0.5)
    expression[:true_genes] += signal * raised[:true_genes]
    return Simulated(
        expression, outcome, members, np.arange(true_genes, genes), np.arange(true_genes)
    )


def background(random: np.random.Generator, genes: int, patients: int, factors: int = 12) -> Floats:
    """Log expression in which, as in real cohorts, hidden factors move many genes together."""
    loadings = random.standard_normal((genes, factors), np.float32)
    loadings *= (0.6 / np.sqrt(np.arange(1, factors + 1))).astype(np.float32)
    values = loadings @ random.standard_normal((factors, patients), np.float32)
    values += random.standard_normal((genes, patients), np.float32)
    values *= random.lognormal(-0.9, 0.35, (genes, 1)).astype(np.float32)
    return values + random.normal(8, 1.5, (genes, 1)).astype(np.float32)


def random_outcome(random: np.random.Generator, patients: int, rate: float = 0.5) -> Floats:
    return random.permutation(np.arange(patients) < round(rate * patients)).astype(float)


def plant_subtype(
    expression: Floats,
    random: np.random.Generator,
    *,
    patients: int = 45,
    identifier_genes: int = 400,
    shift: float = 2.0,
    shift_in_deviations: bool = False,
    both_directions: bool = False,
    looseness: float = 0.0,
    outcome_genes: int = 60,
    effect: float = 1.2,
    everywhere: bool = False,
    outcome: Floats | None = None,
) -> Simulated:
    """Plant a subtype, and an outcome that genes predict inside it, in a copy of a matrix.

    Args:
        expression: Genes by patients.
        random: The source of all randomness.
        patients: The size of the subtype.
        identifier_genes: How many random genes are shifted in its members.
        shift: By how much, in the matrix's units or, with `shift_in_deviations`, the gene's own.
        both_directions: Whether half of them go down.
        looseness: Each member's shift is multiplied by a number within this of 1.
        outcome_genes: How many other genes differ between the classes, with random signs.
        effect: By how many of their standard deviations.
        everywhere: Whether they differ in all patients, and not only inside the subtype.
        outcome: The outcome; by default a random, balanced one.
    """
    values = np.array(expression, np.float32)
    total = values.shape[1]
    outcome = random_outcome(random, total) if outcome is None else outcome
    members = random.permutation(np.arange(total) < patients)
    chosen = random.choice(len(values), identifier_genes + outcome_genes, replace=False)
    identifier, predictive = np.split(chosen, [identifier_genes])
    deviation = np.nanstd(values, axis=1)

    shifts = shift * (deviation[identifier] if shift_in_deviations else np.ones(identifier_genes))
    if both_directions:
        shifts *= random.choice([-1, 1], identifier_genes)
    values[identifier] += np.outer(
        shifts, members * random.uniform(1 - looseness, 1 + looseness, total)
    )
    effects = effect * deviation[predictive] * random.choice([-1, 1], outcome_genes)
    values[predictive] += np.outer(effects, (outcome - outcome.mean()) * (members | everywhere))
    return Simulated(values, outcome, members, identifier, predictive)


def plant_program(
    expression: Floats,
    random: np.random.Generator,
    *,
    share: float = 0.5,
    inside: float = 2.2,
    outside: float = 1.0,
) -> tuple[Simulated, Floats]:
    """Plant a subtype and a gene program that predicts survival, in a copy of a matrix.

    Args:
        expression: Shape (genes, patients).
        share: The share of the patients in the subtype.
        inside: The hazard ratio there, per standard deviation of the program.
        outside: That among the other patients.

    Returns:
        The cohort, whose outcome is the event, and the times to the event or to censoring.
    """
    values = np.array(expression, np.float32)
    genes, total = values.shape
    members, level = random.permutation(total) < share * total, random.standard_normal(total)
    identifier, program = np.split(random.choice(genes, 2 * (genes // 16), replace=False), 2)
    deviation = values.std(axis=1, keepdims=True)
    values[identifier] += 2.5 * deviation[identifier] * members
    values[program] += 1.2 * deviation[program] * level
    time = random.exponential(np.where(members, inside, outside) ** -level)
    end = random.uniform(0.2, 2, total)
    cohort = Simulated(values, (time < end).astype(float), members, identifier, program)
    return cohort, np.minimum(time, end)
