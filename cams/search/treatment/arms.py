"""A clinical column coded as two arms, and the checks that they can be compared."""

import re
from dataclasses import dataclass, replace

import numpy as np

from cams.reading.cells import level_key, plain
from cams.reading.columns import MOST_LEVELS, Categories, column_categories, column_name
from cams.reading.confounders import check_apart
from cams.reading.dataset import Dataset
from cams.reading.events import same_answer
from cams.reading.headings import has_word
from cams.reading.options import option
from cams.reading.outcome import OutcomeChoice, OutcomeReading
from cams.reading.outcome_coding import read_outcome
from cams.reading.status import find_level, tally
from cams.search.treatment.choice import TreatmentChoice
from cams.search.treatment.documents import ArmsReading
from cams.wording import counted, listing, quoted
from cams_core.arrays import Ints
from cams_core.errors import InputError
from cams_core.outcome import Outcome
from cams_core.outcome_families import MIN_CLASS
from cams_core.programs.interaction import LEAST_EVENTS
from cams_core.treatment.trial import Trial

_CONTROL = re.compile(
    r"placebo|pbo|controls?|ctrl|untreated|nottreated|notreatment|notherapy|none|observation"
    r"|vehicle|sham|standardofcare"
)
# Under such a heading 1 marks the control, and "none" may mean that no placebo was given.
_INVERTED_NAME = re.compile(
    r"placebo|pbo|control|ctrl|untreat|unexpos|observ|vehicle|sham|standard|usual|naive|compar"
    r"|refer|refus|declin|withh|omit|without|alone|only|free|wait|surveil|^no[nt]?"
)
_INVERTED_WORD = r"no|non|not|never|un|off|soc|bsc|ref|ctl"


class TooFew(InputError):
    """The column is understood, but lacks an arm or the patients to compare two."""


@dataclass(frozen=True)
class Arms:
    """The outcome of a cohort with a treatment.

    Attributes:
        codes: Shape (samples,): 1 for the treated, 0 for controls, -1 for those not compared.
        outcome: Its covariates lack the treatment.
        adjusted: The same with the treatment among them, for the prognostic tests.
        outcome_reading: The account of `adjusted`.
    """

    codes: Ints
    reading: ArmsReading
    outcome: Outcome
    adjusted: Outcome
    outcome_reading: OutcomeReading


def plain_control(column: str, levels: list[str]) -> str | None:
    """The control among a column's values, or None if the user has to say."""
    named = [level for level in levels if _CONTROL.fullmatch(plain(level))]
    inverted = _INVERTED_NAME.search(plain(column)) or has_word(column, _INVERTED_WORD)
    if len(named) == 1 and not (inverted and plain(named[0]) == "none"):
        return named[0]
    no, yes = ([one for one in levels if same_answer(level_key(one), code)] for code in "01")
    # N and T may as well be the initials of two drugs.
    initials = {level.casefold() for level in levels} in ({"n", "t"}, {"f", "y"})
    return no[0] if len(levels) == 2 and no and yes and not (inverted or initials) else None


def read_arms(dataset: Dataset, choice: OutcomeChoice, treatment: TreatmentChoice) -> Arms:
    assert treatment.treatment is not None
    name = column_name(dataset, treatment.treatment)
    column = column_categories(dataset, name)
    others = [one for one in choice.covariates if column_name(dataset, one) != name]
    outcome, reading = read_outcome(dataset, choice.model_copy(update={"covariates": others}))
    own = [reading.column, reading.time, reading.censor_time]
    check_apart(name, column, outcome, own, "the treatment")
    control, treated, notes = _two_arms(name, column, treatment)
    codes = np.select([column.codes == treated, column.codes == control], [1, 0], -1)
    codes[~outcome.tested] = -1
    arms = ArmsReading(
        column=name,
        control=column.levels[control],
        treated=column.levels[treated],
        patients_control=(codes == 0).sum(),
        patients_treated=(codes == 1).sum(),
    )
    strata = [*filter(None, [dataset.reading.study_column]), *choice.strata]
    _check_comparable(Trial(outcome.take(codes >= 0), codes[codes >= 0] == 1), arms, strata, others)
    with_arm = choice.model_copy(update={"covariates": [*others, name]})
    adjusted, reading = read_outcome(dataset, with_arm)
    if rest := int((adjusted.tested & (codes < 0)).sum()):
        notes.append(
            f"Left out of the treatment's tests: {counted(rest, 'patient')} in other arms."
        )
    reading.notes += notes
    return Arms(codes, arms, outcome, adjusted, reading)


def _two_arms(name: str, column: Categories, choice: TreatmentChoice) -> tuple[int, int, list[str]]:
    """The codes of the control and of the treated arm, and a note of what was inferred."""
    levels, notes = column.levels, []
    if len(levels) < 2:
        found = f"only one value, {quoted(levels[0])}" if levels else "no value"
        raise TooFew(
            f"The treatment {quoted(name)} has {found}, and there must be two arms to compare. "
            "If an empty cell or a dash means untreated, write that."
        )
    if len(levels) > MOST_LEVELS:
        raise InputError(
            f"The treatment {quoted(name)} has {len(levels):,} different values, and must name "
            "each patient's arm. Group doses or regimens into arms first."
        )
    control, treated = (
        None if wanted is None else find_level(wanted, column, name, "treatment")
        for wanted in (choice.control, choice.treated)
    )
    if control is None and treated is not None and len(levels) == 2:
        control = 1 - treated
    if control is None:
        if (inferred := plain_control(name, levels)) is None:
            raise InputError(
                f"It is not plain which value of {quoted(name)} is the control: {tally(column)}. "
                f"Name it with {option('control')}."
            )
        control = levels.index(inferred)
        notes.append(f"{quoted(inferred)} was taken as the control arm of {quoted(name)}.")
    if control == treated:
        raise InputError(f"The control and the treated arm are both {quoted(levels[control])}.")
    if treated is None and len(levels) > 2:
        raise InputError(
            f"The treatment {quoted(name)} has {len(levels)} values: {tally(column)}. Name the one "
            f"to compare with {quoted(levels[control])}, with {option('treated')}."
        )
    return control, 1 - control if treated is None else treated, notes


def _check_comparable(
    trial: Trial, arms: ArmsReading, strata: list[str], covariates: list[str]
) -> None:
    name, outcome = quoted(arms.column), trial.outcome
    if min(arms.patients_control, arms.patients_treated) < 2 * MIN_CLASS:
        raise TooFew(
            f"Each arm of {name} needs {2 * MIN_CLASS} patients with an outcome, but "
            f"{quoted(arms.control)} has {arms.patients_control:,} and {quoted(arms.treated)} has "
            f"{arms.patients_treated:,}."
        )
    if Trial(replace(outcome, covariates=None), trial.treated).is_determined:
        raise InputError(
            f"The treatment {name} is determined by the studies or strata ({listing(strata)}): "
            "hardly any of them has patients of both arms, so its effect cannot be told from "
            "theirs. Use studies or strata that each hold both arms."
        )
    if trial.is_determined:
        raise InputError(
            f"The treatment {name} follows from {listing([*covariates, *strata], 20)}, so its "
            f"effect cannot be told from theirs. Take that out of {option('covariates')}."
        )
    if not trial.can_compare:
        raise TooFew(
            f"Too few to compare the arms of {name}: they have {outcome.tally}. That needs "
            f"{LEAST_EVENTS} events (for a binary outcome, of each class) and two more for each "
            "covariate, and 8 patients for each stratum."
        )
