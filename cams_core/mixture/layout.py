"""The design of an experiment: which samples had which treatment, and what else is fitted."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import orth

from cams_core.arrays import Floats, Ints
from cams_core.errors import InputError

CONTROL_NAMES = {"c", "control", "ctl", "ctrl", "mock", "normal", "untreated", "vehicle", "wt"}
MOST_COEFFICIENTS = 300
TOLERANCE = 1e-8


class TooFewReplicates(InputError):
    """Nothing is left to measure the noise with."""


@dataclass(frozen=True)
class Cell:
    """One treatment at one time."""

    treatment: str
    time: str | None

    @property
    def name(self) -> str:
        return self.treatment if self.time is None else f"{self.treatment}@{self.time}"


@dataclass(frozen=True)
class Layout:
    """The linear model y = nuisance + X beta, where beta is the cells' means and the terms' slopes.

    Attributes:
        cells: In order of treatment, the reference first, and then of time.
        terms: The names of the numeric columns of X.
        adjusted: The names of the blocks and covariates.
        nuisance: Shape (samples, rank), an orthonormal basis for the intercept, blocks and
            covariates. Their effects are each gene's own and are projected out.
        basis: Shape (samples, p), an orthonormal basis for what X adds. theta = basis' X beta.
        loadings: Shape (p, coefficients), basis' X.
        members: Shape (given samples, cells), indicators.
        units: Each of the given samples' row in the arrays above. Technical replicates share one.
        subjects: Shape (samples, subjects), indicators of a random effect; None if there is none.
    """

    cells: list[Cell]
    times: list[str]
    terms: list[str]
    adjusted: list[str]
    nuisance: Floats
    basis: Floats
    loadings: Floats
    members: Floats
    units: Ints
    subjects: Floats | None

    @property
    def treatments(self) -> list[str]:
        return list(dict.fromkeys(cell.treatment for cell in self.cells))

    @property
    def names(self) -> list[str]:
        """One for each coefficient."""
        return [cell.name for cell in self.cells] + self.terms

    def unit(self, name: str) -> Floats:
        """The weights that pick out one coefficient."""
        return np.eye(len(self.names))[self.names.index(name)]

    def on_theta(self, weights: Floats) -> Floats | None:
        """Rewrite combinations of beta as combinations of theta; None if one is not estimable."""
        lengths = np.linalg.norm(self.loadings, axis=0)
        lengths[lengths == 0] = 1
        scaled, wanted = self.loadings / lengths, weights / lengths
        rewritten = wanted @ np.linalg.pinv(scaled, TOLERANCE)
        errors = np.abs(rewritten @ scaled - wanted).max(axis=-1)
        return rewritten if np.all(errors <= 1e-6 * np.abs(wanted).max(axis=-1)) else None


def unknown_level(kind: str, level: str, levels: Sequence[str]) -> InputError:
    shown = ", ".join(levels[:30]) + (", ..." if len(levels) > 30 else "")
    return InputError(f"There is no {kind} '{level}' in the design. It has: {shown or 'none'}.")


def _in_time_order(times: Sequence[str]) -> list[str]:
    """By their number if all are spelt alike (2h, 24h), else as they first appear."""
    distinct = list(dict.fromkeys(times))
    number = re.compile(r"-?\d+(?:\.\d+)?")
    found = {time: match for time in distinct if (match := number.search(time))}
    if len(found) < len(distinct) or len({number.sub("", time) for time in distinct}) > 1:
        return distinct
    return sorted(distinct, key=lambda time: float(found[time].group()))


def averaged(rows: Floats, units: Ints) -> Floats:
    """The mean row of each unit, without the missing values."""
    return (
        pd.DataFrame(rows).groupby(units).mean().to_numpy() if np.any(np.diff(units) != 1) else rows
    )


def _indicators(labels: Sequence[object]) -> Floats:
    return pd.get_dummies(pd.Series(labels)).to_numpy(float)


def _random_effect(
    subjects: Sequence[str], treatments: Sequence[str] | None, units: Ints, fixed: Floats
) -> Floats | None:
    """The subjects' indicators, unless no subject has several units or blocks absorb them."""
    whole = averaged(_indicators(subjects), units)
    if whole.shape[1] == len(whole) or np.allclose(fixed @ (fixed.T @ whole), whole):
        return None
    # Subjects are often numbered anew in each arm. If they are not, this errs on the safe side.
    by_arm = averaged(_indicators([*zip(subjects, treatments or subjects, strict=True)]), units)
    return by_arm if by_arm.shape[1] < len(by_arm) else whole


def lay_out(
    treatments: Sequence[str] | None,
    times: Sequence[str] | None = None,
    *,
    reference: str | None = None,
    terms: Mapping[str, Floats] | None = None,
    blocks: Mapping[str, Sequence[str]] | None = None,
    covariates: Mapping[str, Floats] | None = None,
    subjects: Sequence[str] | None = None,
) -> Layout:
    """Build the model from one entry per sample of each column.

    A subject's samples with the same treatment, time and terms are technical replicates.
    """
    terms, blocks, covariates = terms or {}, blocks or {}, covariates or {}
    columns = [np.asarray(column, float)[:, None] for column in terms.values()]
    cells: list[Cell] = []
    time_order = _in_time_order(times) if times else []
    if treatments is not None:
        levels = list(dict.fromkeys(treatments))
        if reference is not None and reference not in levels:
            raise unknown_level("treatment", reference, levels)
        levels.sort(
            key=lambda level: (level != reference, level.lower() not in CONTROL_NAMES, level)
        )
        sample_cells = [
            Cell(level, times[index] if times else None) for index, level in enumerate(treatments)
        ]
        cells = sorted(
            set(sample_cells),
            key=lambda cell: (levels.index(cell.treatment), [*time_order, None].index(cell.time)),
        )
        columns.insert(0, np.equal.outer(np.array(sample_cells), np.array(cells)).astype(float))
    matrix = np.hstack(columns)
    members, units = matrix[:, : len(cells)], np.arange(len(matrix))
    if subjects is not None:
        units = pd.factorize(pd.Series([*zip(subjects, map(bytes, matrix + 0.0), strict=True)]))[0]
    matrix = averaged(matrix, units)
    samples = len(matrix)

    fixed: list[Floats] = [np.ones((len(units), 1))]
    fixed += [_indicators(block) for block in blocks.values()]
    fixed += [(x[:, None] - x.mean()) / (x.std() or 1.0) for x in covariates.values()]
    nuisance = orth(averaged(np.hstack(fixed), units), TOLERANCE)
    free = matrix - nuisance @ (nuisance.T @ matrix)
    lengths = np.linalg.norm(matrix, axis=0)
    left, singular, _ = np.linalg.svd(free / np.where(lengths > 0, lengths, 1), full_matrices=False)
    basis = left[:, singular > TOLERANCE]
    loadings = basis.T @ matrix
    loadings[:, np.linalg.norm(loadings, axis=0) <= TOLERANCE * lengths] = 0

    fitted = nuisance.shape[1] + basis.shape[1]
    if samples - fitted < 2:
        raise TooFewReplicates(
            f"The design has too few replicates: its {samples} independent samples are fitted with "
            f"{fitted} parameters, and at least 2 more samples than parameters are needed to "
            "measure the noise. Add replicates, or leave out the time, a block or a covariate."
        )
    if matrix.shape[1] > MOST_COEFFICIENTS:
        raise InputError(
            f"The design has {matrix.shape[1]} groups and terms; the limit is {MOST_COEFFICIENTS}."
        )
    random = None if subjects is None else _random_effect(subjects, treatments, units, nuisance)
    if random is not None:
        between = np.linalg.matrix_rank(np.hstack([nuisance, basis, random]), 1e-6) - fitted
        if between == 0:
            raise TooFewReplicates(
                "The design has too few replicates: the treatments cannot be told apart from the "
                "subjects who had them. Add subjects."
            )
        if between == samples - fitted:  # All that is left is between subjects.
            random = None
    adjusted = [*blocks, *covariates]
    return Layout(
        cells, time_order, [*terms], adjusted, nuisance, basis, loadings, members, units, random
    )
