"""Judging whether a subtype and its prognosis hold in an independent cohort."""

import numpy as np

from cams.model.documents import Accuracy
from cams.model.measures import accuracy, roc, spelled, survival_comparison
from cams.reading.dataset import Dataset
from cams.reading.outcome import OutcomeReading
from cams.validation.documents import (
    PrognosisReplication,
    SubtypeReplication,
    ValidationResult,
    ValidationVerdict,
)
from cams.validation.prediction import Placement, model_values
from cams.wording import counted
from cams_core.arrays import Bools
from cams_core.outcome import Outcome
from cams_core.outcome_families import MIN_CLASS
from cams_core.placement.replication import coherence, coherence_p, fingerprints, seen_before
from cams_core.placement.scaling import MIN_ANCHORS, MIN_COHORT
from cams_core.prognosis.accuracy import beyond_covariates, concordance

ALPHA = 0.05
_LEAST_SIDE = 3
_LEAST_COHERENCE = 0.5
"""As a share of the coherence in the discovery cohort."""


def judge(
    placement: Placement,
    dataset: Dataset,
    outcome: tuple[Outcome, OutcomeReading] | None,
    discovery: Dataset | None,
) -> ValidationResult:
    """Samples of the discovery cohort are placed, but are no evidence."""
    prediction = placement.prediction()
    new = ~_repeats(placement, discovery)
    if not new.all():
        prediction.notes.append(
            f"Placed, but left out of the judgement: {counted(int((~new).sum()), 'sample')} whose "
            "values match a discovery patient's."
        )
    subtype = _subtype(placement, dataset, new)
    prognosis = None
    if outcome and placement.model.risk:
        prognosis = _prognosis(placement, outcome[0], new)
    verdict = _verdict(placement, subtype, prognosis)
    return ValidationResult(
        **dict(prediction),
        verdict=verdict,
        sentence=_sentence(placement, subtype, prognosis),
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


def _subtype(placement: Placement, dataset: Dataset, new: Bools) -> SubtypeReplication:
    membership, members = placement.model.membership, placement.members
    together = p = replicates = None
    if membership and new.sum() >= MIN_COHORT:
        markers = placement.values[placement.markers][:, new]
        weights = np.array([gene.weight for gene in membership.markers])
        names = {gene.gene for gene in membership.markers}
        others = np.array([gene not in names for gene in dataset.gene_ids])
        together = coherence(markers, weights)
        p = coherence_p(markers, weights, dataset.values, others, new)
    if membership and p is not None and together is not None:
        # Some markers are chosen for a chance link with a pathway, which every cohort has.
        coherent = p <= ALPHA and together >= _LEAST_COHERENCE * (membership.coherence or 0)
        replicates = coherent and _is_split(members[new])
    return SubtypeReplication(
        replicates=replicates,
        members=int(members.sum()),
        share=members.mean(),
        share_discovery=membership.share if membership else 1,
        coherence=together,
        coherence_discovery=membership.coherence if membership else None,
        p=p,
    )


def _is_split(members: Bools) -> bool:
    return _LEAST_SIDE <= int(members.sum()) <= len(members) - _LEAST_SIDE


def _prognosis(placement: Placement, outcome: Outcome, new: Bools) -> PrognosisReplication:
    usable = new & outcome.tested & np.isfinite(placement.scores)
    inside = usable & placement.members

    def figure(patients: Bools) -> Accuracy | None:
        theirs = outcome.take(patients)
        risk = beyond_covariates(placement.scores[patients], theirs)
        return accuracy(concordance(risk, theirs), outcome.family)

    within, members = figure(inside), outcome.take(inside)
    return PrognosisReplication(
        replicates=within.low > 0.5 if within and members.enough else None,
        inside=within,
        outside=figure(usable & ~inside),
        roc=roc(beyond_covariates(placement.scores[inside], members), members),
        survival=survival_comparison(placement.poor[inside], members),
    )


def _verdict(
    placement: Placement, subtype: SubtypeReplication, prognosis: PrognosisReplication | None
) -> ValidationVerdict:
    predicts = prognosis.replicates if prognosis else None
    if subtype.replicates is False:
        return "not_replicated"
    if subtype.replicates:
        return "replicated" if predicts else "subtype_only"
    if predicts is None:
        return "placed"
    if not predicts:
        return "not_replicated"
    return "placed" if placement.model.membership else "replicated"


def _sentence(
    placement: Placement, subtype: SubtypeReplication, prognosis: PrognosisReplication | None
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
        side = "" if _is_split(placement.members) else "nearly all patients fall on one side, and "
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
