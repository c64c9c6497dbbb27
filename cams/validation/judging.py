"""Judging whether a subtype and its prognosis hold in an independent cohort."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cams.model.calibration import ModelValues
from cams.model.matching import match_genes
from cams.model.measures import accuracy, roc, spelled, survival_comparison
from cams.model.portable import SubtypeModel
from cams.model.remark.documents import AddedValue, Appraisal
from cams.model.remark.parameters import RemarkChoices
from cams.reading.dataset import Dataset
from cams.search.treatment.arms import Arms
from cams.validation.appraising import appraise_placed
from cams.validation.documents import (
    PrognosisReplication,
    SubtypeReplication,
    ValidationSummary,
    ValidationVerdict,
)
from cams.validation.interaction import interaction_sentence, replicate
from cams.validation.outcome import NewOutcome
from cams.validation.prediction import Placement
from cams.validation.treatment.judging import add_treatment
from cams.wording import counted
from cams_core.arrays import Bools, Floats
from cams_core.outcome import Outcome
from cams_core.outcome_families import MIN_CLASS
from cams_core.placement.replication import (
    ALPHA,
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
    source: SubtypeModel,
    outcome: NewOutcome | None,
    arms: Arms | str,
    discovery: Dataset | None,
    signatures: Mapping[str, Floats],
    choices: RemarkChoices,
) -> ValidationSummary:
    """`source` is the model before calibration. Discovery samples are placed, but no evidence."""
    prediction, dataset = placement.prediction(), placement.dataset
    if placement.model is not source:
        weighted = [*source.markers, *source.signature]
        prediction.genes.by_symbol = int(
            match_genes(source.genes, dataset).by_symbol[: len(weighted)].sum()
        )
    repeats = _repeats(placement, source, discovery)
    if repeats.any():
        prediction.notes.append(
            f"Placed, but left out of the judgement: {counted(int(repeats.sum()), 'sample')} whose "
            "values match a discovery patient's."
        )
    new = placement.placed & ~repeats
    membership, members = placement.model.membership, placement.members
    found = _recurrence(placement, new)
    subtype = SubtypeReplication(
        **vars(found),
        members=members.sum(),
        share=members[placement.placed].mean(),
        share_discovery=membership.share if membership else 1,
        coherence_discovery=membership.coherence if membership else None,
    )
    prognosis, appraisal = None, Appraisal()
    if outcome and placement.model.risk:
        prognosis = _prognosis(placement, outcome.outcome, new)
        appraisal = appraise_placed(placement, outcome, repeats, signatures, choices)
    predicts = prognosis.replicates if prognosis else None
    sentence = _sentence(placement, subtype, found.split, prognosis, appraisal.added_value)
    verdict: ValidationVerdict = validation_verdict(bool(membership), found.replicates, predicts)
    coded = outcome.outcome if outcome else None
    if interaction := replicate(placement, coded, ~repeats):
        lead = interaction_sentence(interaction, placement, coded)
        # Markers are beside the point where a column said who is inside.
        enough = interaction.verdict and interaction.placed_by == "column"
        sentence = lead if enough else f"{lead} {sentence}"
        # The risk alone does not replicate a finding that is about a program.
        verdict = interaction.verdict or ("subtype_only" if verdict == "replicated" else verdict)
    tested = outcome.statement if outcome and (prognosis or interaction) else None
    summary = ValidationSummary(
        **dict(prediction),
        **dict(appraisal),
        verdict=verdict,
        interaction=interaction,
        sentence=f"{sentence} {tested}" if tested else sentence,
        subtype=subtype,
        prognosis=prognosis,
        outcome=outcome.reading if outcome else None,
        tested=tested,
        model=placement.model,
        reading=dataset.reading,
    )
    add_treatment(summary, placement, arms, ~repeats)
    return summary


def _repeats(placement: Placement, source: SubtypeModel, discovery: Dataset | None) -> Bools:
    """Fingerprints find the same values again, and `discovery` also those normalised anew."""
    seen = placement.seen
    anchors, same = seen.reference.anchors, np.zeros(len(placement.placed), bool)
    if digests := fingerprints(seen.matched.values[anchors]):
        same = np.isin(digests, source.fingerprints)
    anchors = anchors & np.isfinite(seen.z).any(axis=1)
    if discovery is None or anchors.sum() < MIN_ANCHORS:
        return same
    old = ModelValues(source, replace(discovery, values=discovery.comparable_values), align=False)
    return same | seen_before(seen.z[anchors], old.z[anchors])


def _recurrence(placement: Placement, new: Bools) -> Recurrence:
    if (membership := placement.model.membership) is None:
        return Recurrence()
    seen, values = placement.seen, placement.dataset.values
    rule, others = seen.score(membership.markers), np.ones(len(values), bool)
    others[[row for gene in rule.genes for row in seen.matched.rows[gene]]] = False
    markers = np.where(seen.known, seen.matched.values, np.nan)[rule.genes]
    before = membership.coherence or 0
    return recurrence(markers, rule.weights, before, placement.members, values, others, new)


def _prognosis(placement: Placement, outcome: Outcome, new: Bools) -> PrognosisReplication:
    usable = new & outcome.tested & np.isfinite(placement.scores)
    inside = usable & placement.members
    found, members = (
        transfer(placement.scores, outcome, inside, usable & ~inside),
        outcome.take(inside),
    )
    return PrognosisReplication(
        replicates=found.replicates,
        events=outcome.family.event_count(members.values),
        inside=accuracy(found.inside, outcome.family),
        outside=accuracy(found.outside, outcome.family),
        roc=roc(beyond_covariates(placement.scores[inside], members), members),
        survival=survival_comparison(placement.poor[inside], members),
    )


def _recurs(subtype: SubtypeReplication, split: bool) -> str:
    if subtype.replicates:
        return "replicates: its markers move together here too"
    if not split:
        return "does not replicate: nearly all patients fall on one side"
    if (subtype.p or 0) > ALPHA:
        return "does not replicate: its markers move together no more than random genes"
    return (
        "does not replicate: its markers beat random genes, but move together less than half as "
        "closely as where it was found"
    )


def _sentence(
    placement: Placement,
    subtype: SubtypeReplication,
    split: bool,
    prognosis: PrognosisReplication | None,
    added: AddedValue | None,
) -> str:
    model, total = placement.model, int(placement.placed.sum())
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
        parts.append(
            f"The subtype {_recurs(subtype, split)}. Its markers have a mean correlation of "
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
        events = "" if prognosis.events is None else f" with {counted(prognosis.events, 'event')}"
        among = f" in {counted(prognosis.inside.patients, 'patient')}{events}"
        others = f", against {prognosis.outside.value:.2f} outside" if prognosis.outside else ""
        if added:
            parts.append(f"Beyond the covariates, its prognosis {does}{among}. {added.sentence}")
        else:
            parts.append(f"Its prognosis {does}, with {spelled(prognosis.inside)}{among}{others}.")
        if (
            prognosis.replicates
            and prognosis.outside
            and prognosis.outside.high >= prognosis.inside.low
        ):
            parts.append("The risk is not shown to work better inside the subtype than outside.")
    return " ".join(parts)
