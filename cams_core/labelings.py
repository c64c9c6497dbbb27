"""Outcomes as vectors of scores, their permutations, and the terms that are adjusted for."""

from dataclasses import dataclass

import numpy as np

from cams_core.arrays import Bools, Floats, Ints
from cams_core.errors import InputError
from cams_core.once import once
from cams_core.outcome import Outcome
from cams_core.outcome_families import MIN_CLASS, OutcomeFamily


def orthonormal(columns: Floats) -> Floats:
    """A basis of the columns' span, however many of them are redundant."""
    lengths = np.linalg.norm(columns, axis=0)
    columns = columns[:, lengths > 0] / lengths[lengths > 0]
    if columns.shape[1] <= 1:
        return columns
    vectors, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, sizes > 1e-7 * sizes[0]]


def unit_residuals(rows: Floats, basis: Floats) -> Floats:
    """Each row freed of the basis and scaled to unit length, or zero if nothing is left of it.

    `rows` has shape (..., patients), and the orthonormal `basis` (patients, terms).
    """
    residuals = rows - np.dot(rows @ basis, basis.T)  # `@` is slow for a single term.
    left = np.einsum("...i,...i->...", residuals, residuals)[..., None]
    whole = np.einsum("...i,...i->...", rows, rows)[..., None]
    return residuals / np.sqrt(np.where(left > 1e-10 * whole, left, np.inf))


def as_columns(rows: Floats) -> Floats:
    """Shape (..., labelings, patients) as the kernel takes it: (..., patients, labelings)."""
    return np.ascontiguousarray(np.swapaxes(rows, -1, -2), dtype=np.float32)


@dataclass(frozen=True)
class Labelings:
    """Observed or permuted outcomes, shape (labelings, patients). NaN hides an outcome.

    Attributes:
        scores: What genes are correlated with.
        events: 1 where the patient had the event, else 0; all 1 for a continuous outcome.
    """

    family: OutcomeFamily
    scores: Floats
    events: Floats

    def enough(self, patients: Ints, least: int = MIN_CLASS) -> Bools:
        """Which labelings have `least` of each class (or events) among these patients."""
        among = np.zeros((1, self.scores.shape[1]), bool)
        among[0, patients] = True
        return self.enough_in(among, least)[0]

    def enough_in(self, groups: Bools, least: int = MIN_CLASS) -> Bools:
        """The same for masks of shape (groups, patients): groups by labelings."""
        events, known = groups.astype(np.float32) @ self._counted.mT
        return self.family.enough(events, known, least)

    @once
    def _counted(self) -> Floats:
        known = np.isfinite(self.scores)
        return np.array([self.events * known, known], np.float32)

    def within(self, patients: Ints, basis: Floats) -> Floats:
        """The unit-length labelings of these patients; hidden ones take the others' mean."""
        scores = self.scores.take(patients, axis=1)
        hidden = np.isnan(scores)
        if hidden.any():
            mean = np.nansum(scores, axis=1) / np.maximum((~hidden).sum(axis=1), 1)
            scores = np.where(hidden, mean[:, None], scores)
        return unit_residuals(scores, basis)

    def correlations(self, rows: Floats, patients: Ints, basis: Floats) -> Floats:
        """`rows @ within(...).T` for a few unit residuals, with a hidden outcome taken as 0."""
        scores, terms = self._by_patient[patients], basis.shape[1]
        products = np.vstack([basis.T, rows]) @ scores
        whole = np.einsum("ij,ij->j", scores, scores)
        left = whole - np.square(products[:terms]).sum(axis=0)
        return products[terms:] / np.sqrt(np.where(left > 1e-10 * whole, left, np.inf))

    @once
    def _by_patient(self) -> Floats:
        return np.nan_to_num(np.ascontiguousarray(self.scores.T, float))

    def __add__(self, other: "Labelings") -> "Labelings":
        scores, events = [self.scores, other.scores], [self.events, other.events]
        return Labelings(self.family, np.vstack(scores), np.vstack(events))


@dataclass(frozen=True)
class Design:
    """The tested patients' outcome, ready for the kernel.

    Attributes:
        scores: The outcome's scores, freed of the nuisance terms.
        events: As in `Labelings`.
        nuisance: Shape (patients, terms): an indicator for each stratum, then the covariates.
        strata: Each patient's stratum. Outcomes are exchanged only within one.
    """

    family: OutcomeFamily
    scores: Floats
    events: Floats
    nuisance: Floats
    strata: Ints

    @property
    def observed(self) -> Labelings:
        return Labelings(self.family, self.scores[None], self.events[None])

    def basis(self, patients: Ints) -> Floats:
        """An orthonormal basis of the nuisance terms among these patients."""
        return orthonormal(self.nuisance[patients])

    def take(self, patients: Ints) -> "Design":
        arrays = (self.scores, self.events, self.nuisance, self.strata)
        return Design(self.family, *(array[patients] for array in arrays))  # type: ignore[arg-type]

    def permuted(self, count: int, random: np.random.Generator) -> Labelings:
        return self.reordered(self.permutations(count, random))

    def reordered(self, orders: Ints) -> Labelings:
        return Labelings(self.family, self.scores[orders], self.events[orders])

    def permutations(self, count: int, random: np.random.Generator) -> Ints:
        """Shape (count, patients). Patients are exchanged within strata."""
        by_stratum = np.argsort(self.strata, kind="stable")
        orders = np.tile(by_stratum, (count, 1))
        for part in np.split(orders, np.flatnonzero(np.diff(self.strata[by_stratum])) + 1, axis=1):
            random.permuted(part, axis=1, out=part)
        return orders.take(np.argsort(by_stratum), axis=1)


def make_design(outcome: Outcome) -> Design:
    """The design of an outcome in which every patient is tested."""
    family, count = outcome.family, len(outcome.values)
    if not outcome.enough:
        raise InputError(
            f"Too few patients: there are {outcome.tally}, and a search needs at least "
            f"{family.needs}."
        )
    strata = np.zeros(count, int) if outcome.strata is None else outcome.strata
    nuisance = (strata[:, None] == np.unique(strata)).astype(float)
    if outcome.covariates is not None:
        nuisance = np.hstack([nuisance, outcome.covariates - outcome.covariates.mean(axis=0)])
    basis = orthonormal(nuisance)
    if count - basis.shape[1] < 2 * MIN_CLASS - 1:
        raise InputError(
            f"The covariates and strata take {basis.shape[1]} parameters, too many for {count} "
            "patients. Adjust for fewer columns, or for columns with fewer levels."
        )
    varying = np.array([part for part in outcome.responses if np.ptp(part) > 0], float)
    if not len(varying):
        raise InputError("Every patient has the same outcome, so there is nothing to predict.")
    if not unit_residuals(varying, basis).any(axis=1).all():
        raise InputError(
            "The covariates and strata determine the outcome completely, so nothing is left for "
            "genes to predict. Leave out the column that repeats the outcome."
        )
    scores = outcome.scores()
    return Design(family, scores - basis @ (basis.T @ scores), outcome.events, nuisance, strata)
