"""Findings in plain words."""

import re

from cams.reading.outcome import OutcomeReading
from cams.search.programs.documents import Interaction, Portrait, Program
from cams.wording import counted, empirical_p, quoted
from cams_core.outcome_families import OUTCOME_FAMILIES
from cams_core.prognosis.accuracy import Z_95
from cams_core.programs.scan import DRAWS, OWN_THRESHOLD

_EVENTS = {
    "death": {"dead", "death", "died", "deceased"},
    "relapse": {"relapse", "relapsed", "recurrence", "recurred", "recur"},
    "metastasis": {"metastasis"},
    "progression": {"progression", "progressed"},
}
_NEGATIONS = {"no", "non", "not", "free", "without", "censored", "alive", "other", "or"}


def event_name(outcome: OutcomeReading) -> str:
    """'death' and the like where the data say so plainly, and otherwise the column and value."""
    if outcome.event is None:
        return quoted(outcome.column)
    affirmed = outcome.event.casefold() in ("1", "yes", "true")
    words = set(re.findall("[a-z]+", (outcome.column if affirmed else outcome.event).casefold()))
    names = [name for name, spellings in _EVENTS.items() if words & spellings]
    if len(names) == 1 and not words & _NEGATIONS:
        return names[0]
    return f"events ({outcome.column} = {outcome.event})"


def who(portrait: Portrait, group: str | None) -> str:
    patients = counted(portrait.patients, "patient")
    if group:
        return f"the {patients} of {group}"
    marks = [portrait.closest] if portrait.closest else []
    marks += [f"high in {', '.join(portrait.high[:3])}"] if portrait.high else []
    marks += [f"low in {', '.join(portrait.low[:3])}"] if portrait.low else []
    return f"{patients} ({'; '.join(marks)})" if marks else patients


def which(program: Program) -> str:
    if program.supplied:
        return f"the signature {quoted(program.program)}"
    genes = ", ".join(program.leading[:3]) + (", ..." if program.genes > 3 else "")
    genes += f"; against {', '.join(program.opposed[:2])}" if program.opposed else ""
    return f"a program ({genes}{f'; like {program.gene_set}' if program.gene_set else ''})"


def spelled(value: float | None, lower: float | None, upper: float | None) -> str:
    if value is None or lower is None or upper is None:
        return "too large to estimate"
    digits = "{:.2f}" if 0.05 <= max(abs(lower), abs(upper)) < 1000 else "{:.3g}"
    return f"{digits} ({digits} to {digits})".format(value, lower, upper)


def finding_sentence(
    row: Interaction, portrait: Portrait, program: Program, outcome: OutcomeReading, alpha: float
) -> str:
    family = OUTCOME_FAMILIES[outcome.kind]
    inside = spelled(row.effect_inside, row.effect_inside_lower, row.effect_inside_upper)
    outside = spelled(row.effect_outside, row.effect_outside_lower, row.effect_outside_upper)
    effects = (
        f"{family.effect_name} {inside} per standard deviation, against {outside} in the others"
    )
    allowed = "your hypotheses together" if row.prior else "the whole search"
    p = f"{empirical_p(row.p_differs, DRAWS)}, allowing for {allowed}"
    if row.verdict == "none":
        return (
            f"In {who(portrait, row.group)}, {which(program)} has {family.effect_article} "
            f"{effects}. {_why_not(row, alpha, family.effect(0.0))} ({p})."
        )
    rises = bool((row.effect_inside or 0) > family.effect(0.0))
    goes_with = family.directions[rises].format(event=event_name(outcome))
    beyond = empirical_p(row.p_beyond_cohort, DRAWS)
    meaning = (
        f"One model of the whole cohort does not account for the difference ({beyond})."
        if row.verdict == "specific"
        else f"One model of the whole cohort could account for the difference ({beyond}), so the "
        "subtype is not shown to need a model of its own."
    )
    return (
        f"In {who(portrait, row.group)}, higher expression of {which(program)} goes with "
        f"{goes_with}: {effects} ({p}). {meaning}"
    )


def _why_not(row: Interaction, alpha: float, no_effect: float) -> str:
    if row.p_differs > alpha or abs(row.z) < Z_95:
        return "The two are not shown to differ"
    if abs(row.overlap) > OWN_THRESHOLD:
        return (
            "The group is nearly a threshold on this program, so the difference shows a bent "
            "dose-response and no subtype"
        )
    nearer = row.effect_inside_lower if row.z > 0 else row.effect_inside_upper
    if nearer is not None and (nearer - no_effect) * row.z > 0:
        return "Within studies the two are not shown to differ, so the studies may be the cause"
    return "The two differ, but the program is not shown to predict on either side"


def power_sentence(outcome: OutcomeReading, detectable: float | None, prior: bool) -> str:
    """What a negative result leaves open."""
    family = OUTCOME_FAMILIES[outcome.kind]
    if detectable is None:
        return "There are too few patients or events to test whether a program's effect differs."
    where = "one of your hypotheses" if prior else "a program in a typical main subtype"
    return (
        f"With 80% power the cohort would have shown, for {where}, {family.effect_article} "
        f"{family.effect_name} of {detectable:.3g} per standard deviation against "
        f"{family.effect(0.0):g} in the others. Smaller differences may well exist."
    )
