"""A new cohort's arms, coded so that a validation compares what the search compared."""

import re

from cams.model.portable import ModelTreatment
from cams.reading.cells import level_key, number, plain
from cams.reading.columns import column_categories
from cams.reading.dataset import Dataset
from cams.reading.events import same_answer
from cams.reading.options import option
from cams.search.treatment.arms import Arms, TooFew, plain_control, read_arms
from cams.search.treatment.choice import TreatmentChoice
from cams.validation.outcome import NewOutcome, find_column
from cams.wording import quoted
from cams_core.errors import InputError

_CODE = re.compile(r"(arm|group|grp|cohort|treatment|trt|tx|drug|regimen)?(.?|\d+|i+)")


def new_arms(
    dataset: Dataset,
    outcome: NewOutcome | None,
    given: TreatmentChoice,
    searched: ModelTreatment | None,
) -> Arms | str:
    """The arms, or the reason why there are none where the user asked for none."""
    asked = any(getattr(given, name) is not None for name in TreatmentChoice.model_fields)
    column = given.treatment or find_column(dataset, searched.column if searched else None)
    if searched is None:
        reason = "the search had no treatment"
    elif outcome is None:
        reason = "there is no outcome"
    elif column is None:
        reason = (
            f"the new cohort has no column {quoted(searched.column)}. Name its arms with "
            f"{option('treatment')}"
        )
    else:
        try:
            return read_arms(
                outcome.dataset, outcome.choice, _choice(dataset, column, given, searched)
            )
        except TooFew as error:
            if asked:
                raise
            return f"its arms cannot be compared. {str(error).removesuffix('.')}"
    if asked:
        raise InputError(f"The treatment cannot be tested: {reason}.")
    return reason


def _choice(
    dataset: Dataset, column: str, given: TreatmentChoice, searched: ModelTreatment
) -> TreatmentChoice:
    """The search's arms are taken over if they are names. Codes may stand either way round."""
    labels = {"control": searched.control, "treated": searched.treated}
    here = set(map(level_key, column_categories(dataset, column).levels))
    named = all(level_key(one) in here and not _is_code(one) for one in labels.values())
    if (given.control, given.treated) != (None, None):
        return TreatmentChoice(treatment=column, control=given.control, treated=given.treated)
    if named:
        return TreatmentChoice(treatment=column, **labels)
    if len(here) > 1 and plain_control(searched.column, [*labels.values()]) != searched.control:
        raise InputError(
            f"Which value of {quoted(column)} is the control here? In the search it was "
            f"{quoted(searched.control)}, but codes differ between cohorts. Name it with "
            f"{option('control')}."
        )
    return TreatmentChoice(treatment=column)


def _is_code(label: str) -> bool:
    """Such as 2, B, 'arm 2', 'GroupB' or yes."""
    answer = same_answer(label, "1") or same_answer(label, "0")
    return answer or number(label) is not None or bool(_CODE.fullmatch(plain(label)))
