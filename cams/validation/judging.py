"""Judging whether a subtype and its prognosis hold in an independent cohort."""

import numpy as np

from cams.model.measures import accuracy, roc, spelled, survival_comparison
from cams.reading.dataset import Dataset
from cams.reading.outcome import OutcomeReading
from cams.validation.documents import (
    PrognosisReplication,
    SubtypeReplication,
    ValidationSummary,
)
from cams.validation.prediction import Placement, model_values
from cams.wording import counted
from cams_core.arrays import Bools
from cams_core.outcome import Outcome
from cams_core.outcome_families import MIN_CLASS
from cams_core.placement.replication import (
    Recurrence,
    fingerprints,
    recurrence,
    seen_before,
    transfer,
    validation_verdict,
)
from cams_core.placement.scaling import MIN_ANCHORS, MIN_COHORT
from cams_core.prognosis.accuracy import beyond_covariates


def judge(
    placement: Placement,
    dataset: Dataset,
    outcome: tuple[Outcome, OutcomeReading] | None,
    discovery: Dataset | None,
) -> ValidationSummary:
    """Samples of the discovery cohort are placed, but are no evidence."""
    prediction = placement.prediction()
    new = ~_repeats(placement, discovery)
    if not new.all():
        prediction.notes.append(
            f"Placed, but left out of the judgement: {counted(int((~new).sum()), 'sample')} whose "
            "values match a discovery patient's."
        )
    membership, members = placement.model.membership, placement.members
    found = _recurrence(placement, dataset, new)
    subtype = SubtypeReplication(
        **vars(found),
        members=members.sum(),
        share=members.mean(),
        share_discovery=membership.share if membership else 1,
        coherence_discovery=membership.coherence if membership else None,
    )
    prognosis = None
    if outcome and placement.model.risk:
        prognosis = _prognosis(placement, outcome[0], new)
    predicts = prognosis.replicates if prognosis else None
    return ValidationSummary(
        **dict(prediction),
        verdict=validation_verdict(bool(membership), found.replicates, predicts),
        sentence=_sentence(placement, subtype, found.split, prognosis),
        subtype=subtype,
        prognosis=prognosis,
        outcome=outcome[1] if outcome else None,
        reading=dataset.reading,
    )


def _repeats(placement: Placement, discovery: Dataset | None) -> Bools:
    """Fingerprints find the same values again, and `discovery` also those normalised anew."""
    anchors, same = placement.reference.anchors, np.zeros(len(placement.sample_ids), bool)
    if digests := fingerprints(placement.values[anchors]):
        same = np.isin(digests, placement.model.fingerprints)
    anchors = anchors & np.isfinite(placement.z).any(axis=1)
    if discovery is None or anchors.sum() < MIN_ANCHORS:
        return same
    old = placement.reference.z(model_values(placement.genes, discovery.gene_ids, discovery.values))
    return same | seen_before(placement.z[anchors], old[anchors])


def _recurrence(placement: Placement, dataset: Dataset, new: Bools) -> Recurrence:
    if (membership := placement.model.membership) is None:
        return Recurrence()
    weights = np.array([gene.weight for gene in membership.markers])
    others = ~np.isin(dataset.gene_ids, [gene.gene for gene in membership.markers])
    markers, before = placement.values[placement.markers], membership.coherence or 0
    return recurrence(markers, weights, before, placement.members, dataset.values, others, new)


def _prognosis(placement: Placement, outcome: Outcome, new: Bools) -> PrognosisReplication:
    usable = new & outcome.tested & np.isfinite(placement.scores)
    inside = usable & placement.members
    found, members = (
        transfer(placement.scores, outcome, inside, usable & ~inside),
        outcome.take(inside),
    )
    return PrognosisReplication(
        replicates=found.replicates,
        inside=accuracy(found.inside, outcome.family),
        outside=accuracy(found.outside, outcome.family),
        roc=roc(beyond_covariates(placement.scores[inside], members), members),
        survival=survival_comparison(placement.poor[inside], members),
    )


def _sentence(
    placement: Placement,
    subtype: SubtypeReplication,
    split: bool,
    prognosis: PrognosisReplication | None,
) -> str:
    model, total = placement.model, len(placement.sample_ids)
    parts = [
        f"Inside subtype {model.subtype_id}: {subtype.members:,} of {counted(total, 'patient')}."
    ]
    if model.membership is None:
        parts = [f"The whole cohort's model was applied to {counted(total, 'patient')}."]
    elif subtype.p is None:
        parts.append(
            f"Whether the subtype replicates cannot be judged: that needs {MIN_COHORT} new "
            "patients, and other genes to compare its markers with."
        )
    else:
        does = "replicates" if subtype.replicates else "does not replicate"
        side = "" if split else "nearly all patients fall on one side, and "
        parts.append(
            f"The subtype {does}: {side}its markers have a mean correlation of "
            f"{subtype.coherence:.2f} (p = {subtype.p:.2g} against random genes), where they had "
            f"{subtype.coherence_discovery or 0:.2f}."
        )

    if prognosis is None:
        if model.risk:
            parts.append("Without an outcome its prognosis was not tested.")
    elif prognosis.inside is None or prognosis.replicates is None:
        parts.append(
            f"Its prognosis cannot be judged: that needs {2 * MIN_CLASS} new members with a risk "
            f"and an outcome, and {MIN_CLASS} events (for a binary outcome, of each class)."
        )
    else:
        does = "replicates" if prognosis.replicates else "is not shown to replicate"
        others = f", against {prognosis.outside.value:.2f} outside" if prognosis.outside else ""
        parts.append(f"Its prognosis {does}, with {spelled(prognosis.inside)}{others}.")
        if (
            prognosis.replicates
            and prognosis.outside
            and prognosis.outside.high >= prognosis.inside.low
        ):
            parts.append("The risk is not shown to work better inside the subtype than outside.")
    return " ".join(parts)
