"""From a biologist's question to the contrasts that are tested and the effects that are shown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cams_core.arrays import Floats
from cams_core.errors import InputError
from cams_core.mixture.contrasts import parse_contrast
from cams_core.mixture.layout import Cell, Layout, unknown_level
from cams_core.mixture.settings import Test

Role = Literal["group", "tested", "alike"]
Contrasts = dict[str, Floats]
NO_TIME: Sequence[str | None] = [None]


@dataclass(frozen=True)
class Effect:
    """A reported quantity: a group against its baseline, a term's slope, or a contrast."""

    name: str
    role: Role
    treatment: str | None = None
    time: str | None = None
    baseline: str | None = None


@dataclass(frozen=True)
class Hypothesis:
    """A gene counts if a `tested` effect is not zero and every `alike` one is within the margin.

    Attributes:
        statement: The hypothesis in words, to follow "the gene shows that".
        weights: Shape (effects, p), each effect as a combination of theta.
    """

    statement: str
    effects: list[Effect]
    weights: Floats
    margin: float
    notes: list[str]

    def rows(self, role: Role) -> list[int]:
        return [row for row, effect in enumerate(self.effects) if effect.role == role]


def _difference(layout: Layout, cell: Cell, baseline: Cell) -> Contrasts:
    return {f"{cell.name} - {baseline.name}": layout.unit(cell.name) - layout.unit(baseline.name)}


def _at_each_time(layout: Layout, levels: Sequence[str], times: Sequence[str | None]) -> Contrasts:
    contrasts: Contrasts = {}
    for time in times:
        present = [Cell(level, time) for level in levels if Cell(level, time) in layout.cells]
        for cell in present[1:]:
            contrasts |= _difference(layout, cell, present[0])
    return contrasts


def _over_time(layout: Layout, levels: Sequence[str], times: Sequence[str | None]) -> Contrasts:
    """Differences from the first treatment, less that at the first time that both have."""
    contrasts: Contrasts = {}
    for level in levels[1:]:
        pair = [levels[0], level]
        for start, start_weights in [*_at_each_time(layout, pair, layout.times).items()][:1]:
            for name, weights in _at_each_time(layout, pair, times).items():
                if name != start:
                    contrasts[f"({name}) - ({start})"] = weights - start_weights
    return contrasts


def _known_times(layout: Layout, levels: Sequence[str], wanted: Sequence[str]) -> list[str]:
    for time in wanted:
        if time not in layout.times:
            raise unknown_level("time", time, layout.times)
        if not _at_each_time(layout, levels, [time]):
            raise InputError(f"Fewer than two of the treatments have samples at time {time}.")
    return list(wanted)


def _group_effects(layout: Layout, nested: bool) -> dict[Effect, Floats]:
    effects = {}
    for cell in layout.cells:
        baseline = next(c for c in layout.cells if not nested or c.treatment == cell.treatment)
        effect = Effect(cell.name, "group", cell.treatment, cell.time, baseline.name)
        effects[effect] = layout.unit(cell.name) - layout.unit(baseline.name)
    return effects | {Effect(term, "group"): layout.unit(term) for term in layout.terms}


def _estimable(layout: Layout, weights: Mapping[Effect, Floats]) -> bool:
    return layout.on_theta(np.array([*weights.values()])) is not None


def _not_full_rank(layout: Layout, what: str) -> InputError:
    columns = ", ".join(f"'{name}'" for name in layout.adjusted + layout.terms)
    return InputError(
        f"The design does not have full rank: {what} cannot be told apart from the effects of "
        f"{columns}. Leave out a column that is constant or repeats another, and give one of "
        "subjects as 'subject' instead. If it is a batch, any difference may be the batch's."
    )


def _listed(words: Sequence[str], conjunction: str) -> str:
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else words[0]


def _comparisons(
    layout: Layout, test: Test, levels: Sequence[str], times: Sequence[str | None]
) -> tuple[Contrasts, str]:
    """The contrasts of one of the standard tests, and what it asks in words."""
    subject = _listed(levels, "and") if len(levels) < 5 else "the treatments"
    contrasts: Contrasts = {}
    if test == "groups":
        cells = [cell for cell in layout.cells if cell.treatment in levels and cell.time in times]
        for cell in cells[1:]:
            contrasts |= _difference(layout, cell, cells[0])
        statement, need = "some of the groups differ", "two groups"
    elif test == "interaction":
        contrasts = _over_time(layout, levels, times)
        statement = f"{subject} differ in their change over time"
        need = "two treatments at the same two times"
    else:
        contrasts, statement = _at_each_time(layout, levels, times), f"{subject} differ"
        need = "two treatments"
        if layout.times:
            need += " at the same time. To compare times as well, use the test 'groups'"
    if not contrasts:
        raise InputError(
            f"There is nothing to compare among the groups {', '.join(layout.names[:30])}: the "
            f"test '{test}' needs {need}."
        )
    return contrasts, statement


def state_hypothesis(
    layout: Layout,
    test: Test = "treatments",
    *,
    between: Sequence[str] = (),
    differ_at: Sequence[str] = (),
    alike_at: Sequence[str] = (),
    margin: float = 0.5,
    contrasts: Mapping[str, str] | None = None,
) -> Hypothesis:
    """Check the question against the design. Named `contrasts` take the place of `test`."""
    for level in between:
        if level not in layout.treatments:
            raise unknown_level("treatment", level, layout.treatments)
    levels = [level for level in layout.treatments if not between or level in between]

    # Subjects that each had one treatment absorb the differences in level between treatments.
    nested = not _estimable(layout, _group_effects(layout, nested=False))
    groups = _group_effects(layout, nested)
    if nested and not (layout.times and _estimable(layout, groups)):
        raise _not_full_rank(layout, "the treatments" if layout.cells else "a term")
    notes = []
    if nested and test == "treatments" and not contrasts and not alike_at:
        test = "interaction"
        notes.append(
            f"The treatments do not vary within {_listed(layout.adjusted, 'and')}, so a constant "
            "difference between them cannot be measured. Changes over time are compared instead."
        )

    alike_times = _known_times(layout, levels, alike_at)
    other_times = [time for time in layout.times if time not in alike_times]
    times = (_known_times(layout, levels, differ_at) or other_times) if layout.times else NO_TIME
    if not times:
        raise InputError("No time is left at which the treatments may differ.")
    if set(times) & set(alike_times):
        raise InputError("The treatments cannot be both alike and different at the same time.")
    if contrasts:
        tested = {name: parse_contrast(text, layout) for name, text in contrasts.items()}
        statement = f"{_listed([*contrasts.values()], 'or')} is not zero"
    elif not layout.cells:
        tested = {f"slope of {term}": layout.unit(term) for term in layout.terms}
        statement = f"expression changes with {_listed(layout.terms, 'or')}"
    else:
        tested, statement = _comparisons(layout, test, levels, times)
        if differ_at:
            statement += f" at time {_listed(differ_at, 'or')}"
        elif layout.times and test == "treatments":
            statement += " at any other time" if alike_times else " at any time"
    if alike_times:
        statement += f", and are alike (within {margin:g}) at time {_listed(alike_times, 'and')}"

    weights = groups | {Effect(name, "tested"): row for name, row in tested.items()}
    for name, row in _at_each_time(layout, levels, alike_times).items():
        weights[Effect(name, "alike")] = row
    on_theta = layout.on_theta(np.array([*weights.values()]))
    if on_theta is None:
        lost = next(effect for effect, row in weights.items() if layout.on_theta(row) is None)
        raise _not_full_rank(layout, f"the contrast '{lost.name}'")
    return Hypothesis(statement, [*weights], on_theta, margin, notes)
