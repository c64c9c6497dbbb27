"""From the arrays of a search's programs to its documents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cams.reading.cells import distinct
from cams.reading.dataset import Dataset
from cams.reading.outcome import OutcomeReading
from cams.search.clinical import closest_value
from cams.search.enrichment import GeneSets
from cams.search.programs.documents import (
    EffectInterval,
    Finding,
    Interaction,
    MainSubtype,
    Portrait,
    Program,
    ProgramSummary,
)
from cams.search.programs.sentences import finding_sentence
from cams.search.programs.tables import interaction_table
from cams.tables import records
from cams_core.arrays import Floats, Ints
from cams_core.cohort import Cohort
from cams_core.markers import separation
from cams_core.outcome_families import OutcomeFamily
from cams_core.programs.claims import ProgramFindings
from cams_core.programs.interaction import Effects, effects

MOST_DESCRIBED = 50
"""Further findings and hypotheses stand in the table of interactions only."""
_NAMED_GENES, _NAMING_FDR, _NAMING_OVERLAP = 5, 0.01, 3
_CLEAR_MARKER = 0.6
"""As a share of the strongest marker's standardised difference."""


def estimates(found: Effects, family: OutcomeFamily) -> list[EffectInterval | None]:
    return from_intervals(found.intervals(), family)


def from_intervals(intervals: Floats, family: OutcomeFamily) -> list[EffectInterval | None]:
    """`intervals` holds coefficients and their lower and upper ends, shape (3, effects)."""
    return [
        EffectInterval(value=value, lower=lower, upper=upper) if np.isfinite(upper) else None
        for value, lower, upper in family.effect(intervals).T
    ]


@dataclass
class Describer:
    """`gene_ids` and `symbols` are those of the prepared genes."""

    found: ProgramFindings
    cohort: Cohort
    dataset: Dataset
    outcome: OutcomeReading
    gene_ids: np.ndarray
    symbols: np.ndarray
    prefix: str

    def __post_init__(self) -> None:
        self._names = np.where(pd.isna(self.symbols), self.gene_ids, self.symbols)
        self._family = self.cohort.outcome.family
        self._portraits: dict[tuple[int, int], Portrait] = {}

    def subtype_id(self, index: int) -> str:
        return f"{self.prefix}-{index + 1}"

    def summary(
        self, signatures: Sequence[str], gene_sets: Mapping[str, Sequence[str]], alpha: float
    ) -> ProgramSummary:
        """`signatures` names the supplied programs, and `gene_sets` may name the others."""
        programs, rows = self._programs(signatures, gene_sets), self.found.interactions
        names = [program.program for program in programs]
        table = interaction_table(self.found, names, self.subtype_id, self._family)

        def described(row: int) -> Finding:
            cells = Interaction(**records(table.iloc[[row]])[0])
            portrait = self.portrait(rows.split[row], rows.side[row])
            program = programs[rows.program[row]]
            return Finding(
                **dict(cells) | dict(portrait),
                sentence=finding_sentence(cells, portrait, program, self.outcome, alpha),
                variants=(rows.finding == cells.finding).sum() - 1 if cells.finding else 0,
            )

        detectable = self._family.effect(self.found.detectable)
        return ProgramSummary(
            hypotheses=list(map(described, self._asked()[:MOST_DESCRIBED])),
            findings=list(map(described, rows.leaders[:MOST_DESCRIBED])),
            main_subtypes=self._main_subtypes(),
            programs=programs,
            detectable_difference=detectable if np.isfinite(detectable) else None,
        )

    def _asked(self) -> Ints:
        """The best row for each thing that the user named: a pair, a group or a signature."""
        rows, found = self.found.interactions, self.found
        splits = np.where(found.splits.supplied[rows.split], rows.split, -1)
        programs = np.where(found.programs.supplied[rows.program], rows.program, -1)
        prior = np.flatnonzero(rows.prior)
        first = np.unique([splits[prior], programs[prior]], axis=1, return_index=True)[1]
        # With opposite signs, both sides of a named pair are findings.
        return np.union1d(prior[first], rows.leaders[rows.prior[rows.leaders]])

    def _distinct_names(self, genes: Ints) -> list[str]:
        return list(dict.fromkeys(self._names[genes]))[:_NAMED_GENES]

    def _programs(
        self, signatures: Sequence[str], gene_sets: Mapping[str, Sequence[str]]
    ) -> list[Program]:
        programs, described = self.found.programs, []
        sets = GeneSets(gene_sets, self.gene_ids, self.symbols) if gene_sets else None
        for index, effect in enumerate(estimates(self.found.overall, self._family)):
            span, supplied = programs.span(index), bool(programs.supplied[index])
            genes, rises = programs.genes[span], programs.weights[span] > 0
            leading, like = self._distinct_names(genes[rises]), None
            if sets and not supplied:
                for best in sets.enrichment(self.gene_ids[genes[rises]], "identifier")[:1]:
                    if best.q <= _NAMING_FDR and best.overlap >= _NAMING_OVERLAP:
                        like = best.gene_set
            described.append(
                Program(
                    program=signatures[index] if supplied else "/".join(leading[:3]),
                    supplied=supplied,
                    genes=len(genes),
                    leading=leading,
                    # A few opposed genes would only lengthen its name.
                    opposed=self._distinct_names(genes[~rises]) if rises.mean() < 0.75 else [],
                    gene_set=like,
                    stability=None if supplied else programs.stability[index],
                    effect=effect,
                )
            )
        for program, name in zip(described, distinct(p.program for p in described), strict=True):
            program.program = name
        return described

    def portrait(self, split: int, side: int) -> Portrait:
        if (split, side) not in self._portraits:
            splits = self.found.splits
            members, known = splits.sides[split] == side, splits.sides[split] >= 0
            apart = separation(self.cohort.prepared.values, members, known[None]).standardised[0]
            order = np.argsort(-np.abs(apart), kind="stable")
            clear = order[np.abs(apart[order]) >= _CLEAR_MARKER * np.abs(apart).max()]
            outcome = self.outcome.column, self.outcome.time
            self._portraits[split, side] = Portrait(
                subtype_id=self.subtype_id(self.found.subtypes[split, side]),
                patients=members.sum(),
                closest=closest_value(self.dataset, members, outcome),
                high=self._distinct_names(clear[apart[clear] > 0]),
                low=self._distinct_names(clear[apart[clear] < 0]),
                stability=None if splits.supplied[split] else splits.stability[split],
            )
        return self._portraits[split, side]

    def _main_subtypes(self) -> list[MainSubtype]:
        tested, described = self.cohort.tested, []
        outcome = self.cohort.outcome.take(tested)
        for number, split in enumerate(self.found.splits.main, 1):
            sides = self.found.splits.members[split][:, tested]
            against = estimates(effects(outcome, sides.astype(float)), self._family)
            described += [
                MainSubtype(
                    **dict(self.portrait(split, side)),
                    split=number,
                    events=self._family.event_count(outcome.values[sides[side]]),
                    outcome=against[side],
                )
                for side in (1, 0)
            ]
        return described
