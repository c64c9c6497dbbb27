"""A fixed model's added value, regressions and absolute risks among the new members."""

from collections.abc import Mapping

import numpy as np

from cams.model.remark.appraising import Analysed, appraise
from cams.model.remark.documents import Appraisal
from cams.model.remark.parameters import RemarkChoices
from cams.validation.outcome import NewOutcome
from cams.validation.prediction import Placement
from cams_core.arrays import Bools, Floats
from cams_core.prognosis.added import held_out_score
from cams_core.prognosis.nested import outer_folds


def appraise_placed(
    placement: Placement,
    new: NewOutcome,
    repeats: Bools,
    signatures: Mapping[str, Floats],
    choices: RemarkChoices,
) -> Appraisal:
    """Empty if the members have too few events. `repeats` are the discovery samples."""
    steps = {
        "With an outcome and any covariates": new.outcome.tested,
        "Not in the discovery cohort": ~repeats,
        "With a risk from the model": np.isfinite(placement.scores),
        "In the subtype": placement.members,
    }
    analysed = Analysed(placement.dataset, new.reading, new.outcome, steps)
    if not (outcome := new.outcome.take(patients := analysed.patients)).enough:
        return Appraisal()
    held = held_out_score(placement.scores[patients], outcome, outer_folds(outcome, 0), True)
    notes = []
    if outcome.family.has_events:
        refitted = (
            "and the weights of score and covariates come" if held.clinical is not None else "comes"
        )
        notes.append(
            f"The genes' weights are fixed. For absolute risks, the baseline risk {refitted} from "
            "this cohort, so calibration does not test the discovery cohort's level of risk."
        )
    return appraise(analysed, held, placement.poor[patients], signatures, choices, notes)
