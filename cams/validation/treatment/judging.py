"""Testing the dependence that a model carries, and saying what came of it."""

import numpy as np

from cams.model.portable import Dependence, SubtypeModel
from cams.reading.dataset import Dataset
from cams.search.programs.describing import estimates
from cams.search.treatment.arms import Arms
from cams.search.treatment.sentences import compared, effect_name, said
from cams.validation.documents import ValidationSummary
from cams.validation.groups import ColumnPlacement
from cams.validation.interaction import OUTCOMES, measured_program
from cams.validation.prediction import Placement
from cams.validation.treatment_documents import TreatmentReplication
from cams.wording import quoted
from cams_core.arrays import Bools, Floats
from cams_core.outcome_families import OUTCOME_FAMILIES, OutcomeFamily
from cams_core.prepare import prepare
from cams_core.programs.interaction import LEAST_EVENTS, Effects
from cams_core.programs.replication import SideContrast
from cams_core.programs.scan import cohort_model
from cams_core.programs.structure import find_structure
from cams_core.treatment.trial import Trial, prognostic_score


def add_treatment(
    summary: ValidationSummary, placement: Placement, arms: Arms | str, new: Bools
) -> None:
    """Put the test in `summary`. `arms` may say why there are none, and `new` who is evidence."""
    model = placement.model
    if (carried := model.dependence) is None:
        return
    summary.treatment = found = _replicate(carried, placement, arms, new)
    sentence, claimed = _sentence(found, carried, model, arms), carried.verdict == "differs"
    # A hypothesis that the search did not bear out must not displace what it did find.
    leads = claimed or model.verdict == "none" or bool(carried.group and not summary.interaction)
    if found.verdict and leads:
        summary.verdict, found.decides = found.verdict, True
    elif claimed and summary.verdict == "replicated" and not summary.interaction:
        summary.verdict = "subtype_only"
    summary.sentence = " ".join([sentence, summary.sentence][:: 1 if leads else -1])


def _own_score(dataset: Dataset, arms: Arms, used: Bools) -> Floats:
    """The prognostic score of the `used` patients, from this cohort alone."""
    studies = None if dataset.studies is None else dataset.studies.factorize()[0][used]
    values, outcome = prepare(dataset.comparable_values).values[:, used], arms.adjusted.take(used)
    model = cohort_model(find_structure(values, studies, 0, programs=False), outcome)
    return prognostic_score(outcome, model.random, 0)


def _replicate(
    carried: Dependence, placement: Placement, arms: Arms | str, new: Bools
) -> TreatmentReplication:
    dataset, searched = placement.dataset, placement.model.searched
    by_column = isinstance(placement, ColumnPlacement)
    result = TreatmentReplication(
        program=carried.program, placed_by="column" if by_column else "genes"
    )
    modifier = np.where(placement.placed, placement.members, -1.0)
    if carried.program and new.any():
        _, score, result.untested = measured_program(carried.genes, dataset, new)
        if score is not None:
            modifier[new], samples = score, np.array(dataset.sample_ids)[new].tolist()
            result.program_scores = dict(zip(samples, score.tolist(), strict=True))
    if isinstance(arms, str):
        result.untested = arms
        return result
    family, used = arms.outcome.family, new & (arms.codes >= 0)
    trial = Trial(arms.outcome.take(used), arms.codes[used] == 1)
    if searched and family.has_events != OUTCOME_FAMILIES[searched.kind].has_events:
        result.untested = f"a {family.name} outcome cannot test what a {searched.kind} one showed"
    elif not trial.can_compare:
        result.untested = "too few of these patients are not the search's own"
    if result.untested:
        return result

    trial = trial.adjusted(_own_score(dataset, arms, used))
    counts = {
        "patients_treated": int(trial.treated.sum()),
        "patients_control": int((~trial.treated).sum()),
    }
    result.arms, (result.effect,) = (
        arms.reading.model_copy(update=counts),
        estimates(trial.effect(), family),
    )
    found = (
        trial.along(modifier[used]) if carried.program else trial.across(modifier[used].astype(int))
    )
    if found is None:
        result.untested = f"each side needs both arms, and more than {LEAST_EVENTS} events"
        return result
    test = SideContrast(found.effects, float(found.test.z[0]))
    result.outside, result.inside = estimates(found.effects, family)
    gap = Effects(np.diff(found.effects.estimates), np.array([found.gap_error]))
    (result.difference,) = estimates(gap, family)
    result.z, result.p = test.z, test.p(carried.direction)
    result.verdict = test.verdict(carried.direction)
    if result.difference:
        result.detectable = float(family.effect(carried.direction * test.detectable))
    return result


def _sentence(
    found: TreatmentReplication, carried: Dependence, model: SubtypeModel, arms: Arms | str
) -> str:
    where, sides = f"subtype {model.subtype_id}", ("inside", "outside")
    if carried.program:
        where, sides = (
            quoted(carried.program),
            ("one standard deviation above its mean", "one below"),
        )
    what = f"The treatment's interaction with {carried.group.name if carried.group else where}"
    if isinstance(arms, str) or found.verdict is None:
        return f"{what} was not tested: {found.untested}."
    family: OutcomeFamily = arms.outcome.family
    gap = "ratio" if family.has_events else "difference"
    parts = [
        f"{what} {OUTCOMES[found.verdict]}: the {effect_name(family)} of {compared(arms.reading)} "
        f"is {said(found.inside)} {sides[0]}, and {said(found.outside)} {sides[1]}. Their {gap} is "
        f"{said(found.difference)}, with p = {found.p:.2g} in the search's direction (one-sided)."
    ]
    if found.verdict == "not_replicated" and found.detectable is not None:
        parts.append(
            f"This trial would have shown a {gap} of {found.detectable:.3g} with about 80% power."
        )
    if carried.verdict == "none":
        parts.append("The search itself did not claim this interaction.")
    return " ".join([*parts, found.caution])
