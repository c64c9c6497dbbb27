"""Testing the interaction that a model carries, and saying what came of it."""

from collections.abc import Sequence

import numpy as np

from cams.model.matching import match_genes
from cams.model.portable import Coefficient, ModelInteraction, ScoredGene
from cams.reading.dataset import Dataset
from cams.search.programs.describing import estimates
from cams.search.programs.documents import EffectInterval
from cams.search.treatment.sentences import said
from cams.validation.documents import InteractionReplication
from cams.validation.groups import ColumnPlacement
from cams.validation.prediction import Placement
from cams.wording import counted, quoted
from cams_core.arrays import Bools, Floats
from cams_core.outcome import Outcome
from cams_core.outcome_families import OUTCOME_FAMILIES, OutcomeFamily
from cams_core.placement.scaling import varying
from cams_core.programs.interaction import LEAST_EVENTS, Effects
from cams_core.programs.replication import contrast
from cams_core.programs.structure import program_scores

LEAST_WEIGHT = 0.25
"""A program's genes move together, so this share of its weight still measures it."""
OUTCOMES = {
    "replicated": "replicates",
    "not_replicated": "is not shown to replicate",
    "contradicted": "is contradicted, since the effects differ the other way round",
}


def measured_program(
    genes: Sequence[ScoredGene], dataset: Dataset, new: Bools
) -> tuple[int, Floats | None, str | None]:
    """How many of its genes are missing, and the `new` patients' score or why there is none."""
    values = match_genes(genes, dataset).values[:, new]
    weights = np.array([gene.weight for gene in genes])
    usable = varying(values) if new.any() else np.zeros(len(weights), bool)
    share = np.abs(weights[usable]).sum() / max(np.abs(weights).sum(), 1e-300)
    if share < LEAST_WEIGHT:
        reason = (
            f"the program's genes that are here carry {share:.0%} of its weight, where "
            f"{LEAST_WEIGHT:.0%} is needed"
        )
        return int((~usable).sum()), None, reason
    studies = None if dataset.studies is None else dataset.studies.factorize()[0][new]
    values = values[usable]
    values = np.where(np.isnan(values), np.nanmean(values, axis=1, keepdims=True), values)
    return int((~usable).sum()), program_scores(values, weights[usable], studies), None


def replicate(
    placement: Placement, outcome: Outcome | None, new: Bools
) -> InteractionReplication | None:
    """`new` has shape (samples,): the patients who are not the search's own."""
    model, dataset = placement.model, placement.dataset
    if (carried := model.interaction) is None or model.searched is None:
        return None
    then = OUTCOME_FAMILIES[model.searched.kind]
    missing, score, lacking = measured_program(carried.genes, dataset, new)
    sides = np.where(placement.placed, placement.members, -1)[new]
    tested = outcome.tested[new] if outcome else np.zeros(len(sides), bool)
    result = InteractionReplication(
        program=carried.program,
        placed_by="column" if isinstance(placement, ColumnPlacement) else "genes",
        genes=len(carried.genes),
        genes_missing=missing,
        patients_inside=(sides[tested] == 1).sum(),
        patients_outside=(sides[tested] == 0).sum(),
        discovery_inside=_discovered(carried.inside, then),
        discovery_outside=_discovered(carried.outside, then),
    )
    if outcome is None:
        result.untested = "there is no outcome"
    elif not new.any():
        result.untested = "all these patients are the search's own"
    elif outcome.family.has_events != then.has_events:
        result.untested = f"a {outcome.kind} outcome cannot test what a {then.name} one showed"
    else:
        result.untested = lacking
    if outcome is None or score is None or result.untested:
        return result

    found = contrast(outcome.take(new), score, sides)
    if found is None:
        needed = f"{LEAST_EVENTS} events" if then.has_events else f"{2 * LEAST_EVENTS} patients"
        result.untested = f"each side needs {needed}, and more with covariates"
        return result
    result.outside, result.inside = estimates(found.sides, outcome.family)
    (result.difference,) = estimates(found.difference, outcome.family)
    result.z, result.p = found.z, found.p(carried.direction)
    result.verdict = found.verdict(carried.direction)
    if result.difference:
        result.detectable = float(outcome.family.effect(carried.direction * found.detectable))
    return result


def _discovered(effect: Coefficient | None, family: OutcomeFamily) -> EffectInterval | None:
    if effect is None:
        return None
    return estimates(Effects(np.array([effect.estimate]), np.array([effect.error])), family)[0]


def interaction_sentence(
    result: InteractionReplication, placement: Placement, outcome: Outcome | None
) -> str:
    model = placement.model
    carried = model.interaction
    assert carried is not None
    where = carried.group.name if carried.group else f"subtype {model.subtype_id}"
    what = f"The interaction of {quoted(result.program)} with {where}"
    if outcome is None or result.verdict is None:
        return f"{what} was not tested: {result.untested}."
    family = outcome.family
    gap = "ratio" if family.has_events else "difference"
    by = "the genes"
    if carried.group and result.placed_by == "column":
        by = f"their column {quoted(carried.group.column)}"
    parts = [
        f"{what} {OUTCOMES[result.verdict]}: "
        f"{family.effect_name} {said(result.inside)} per standard deviation in "
        f"{counted(result.patients_inside, 'patient')} inside, against {said(result.outside)} "
        f"in {result.patients_outside:,} outside. Their {gap} is {said(result.difference)}, "
        f"with p = {result.p:.2g} in the search's direction (one-sided).",
        *_against_discovery(result, carried, family, gap, model.searched and model.searched.kind),
        f"Patients were placed by {by}, and the program rests on "
        f"{result.genes - result.genes_missing} of its {counted(result.genes, 'gene')}.",
    ]
    if carried.verdict == "none":
        parts.append("The search itself did not claim this interaction.")
    return " ".join(parts)


def _against_discovery(
    result: InteractionReplication,
    carried: ModelInteraction,
    family: OutcomeFamily,
    gap: str,
    searched: object,
) -> list[str]:
    if result.difference is None:
        return []
    power = f"would have shown a {gap} of {result.detectable:.3g} with about 80% power"
    if not (carried.inside and carried.outside and searched == family.name):
        return [f"This cohort {power}."]
    before = family.effect(carried.inside.estimate - carried.outside.estimate)
    parts = [f"The search found {before:.3g}, and this cohort {power}."]
    if result.verdict == "not_replicated":
        allowed = result.difference.lower <= before <= result.difference.upper
        parts.append(
            "The interval holds the search's figure, so that is not refuted."
            if allowed
            else "The interval excludes the search's figure, but a smaller difference may exist."
        )
    return parts
