"""Putting together what a prognosis and a validation both report."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cams.model.documents import Labels
from cams.model.measures import accuracy
from cams.model.remark.added import added_value
from cams.model.remark.documents import Appraisal, Remark, SignatureValue
from cams.model.remark.parameters import RemarkChoices
from cams.model.remark.patients import characteristics, flow
from cams.model.remark.regressions import (
    Variable,
    covariate_variables,
    marker_variable,
    regression,
)
from cams.model.remark.risks import absolute_risk
from cams.reading.cells import number
from cams.reading.dataset import Dataset
from cams.reading.events import same_answer
from cams.reading.outcome import OutcomeReading
from cams.report.text import label
from cams.wording import listing, quoted
from cams_core.arrays import Bools, Floats, Ints
from cams_core.outcome import Outcome
from cams_core.prognosis.absolute import median_follow_up
from cams_core.prognosis.accuracy import concordance
from cams_core.prognosis.added import HeldOut, held_out_score

MARKER = "Gene score"


@dataclass(frozen=True)
class Analysed:
    """The patients who pass all `steps`. These and the `outcome` cover every sample."""

    dataset: Dataset
    reading: OutcomeReading
    outcome: Outcome
    steps: dict[str, Bools]

    @property
    def patients(self) -> Ints:
        return np.flatnonzero(np.logical_and.reduce(list(self.steps.values())))


def appraise(
    analysed: Analysed,
    held: HeldOut,
    poor: Bools,
    signatures: Mapping[str, Floats],
    choices: RemarkChoices,
    notes: list[str],
) -> Appraisal:
    """`held` and `poor` cover the analysed patients, and each of `signatures` every sample."""
    dataset, reading, patients = analysed.dataset, analysed.reading, analysed.patients
    outcome, notes = analysed.outcome.take(patients), list(notes)
    covariates = covariate_variables(dataset, reading.covariates, outcome)
    variables = marker_variable(MARKER, held.marker) + covariates
    # Alone, the genes are those of the model that was fitted without the covariates.
    alone = marker_variable(MARKER, held.genes) + covariates
    fits = [regression([one], outcome, "univariable") for one in alone]
    if len(variables) > 1:
        fits.append(regression(variables, outcome, "multivariable"))
    last, drift = fits[-1] if fits else ([], None)
    if drifting := {row.variable: 0 for row in last if (row.p_proportional or 1) < 0.05}:
        notes.append(
            f"The effect of {listing(drifting)} changes over time (p < 0.05), so a hazard ratio is "
            "an average over the follow-up."
        )
    samples = np.array(dataset.sample_ids, object)[patients]
    risk = absolute_risk(held, outcome, samples, choices.risk_time)
    if risk is None and outcome.family.timed:
        notes.append("Too few events and patients reach the time for absolute risks.")
    follow_up = None
    if outcome.family.timed and outcome.time is not None:
        follow_up = median_follow_up(outcome.time, outcome.values)
    own = [reading.column, reading.time, reading.censor_time, dataset.reading.patient_column]
    remark = Remark(
        labels=_labels(reading, choices),
        effect=outcome.family.effect_name,
        flow=flow(dataset, analysed.steps, outcome.family.event_count(outcome.values)),
        median_follow_up=follow_up,
        characteristics=characteristics(dataset, patients, poor, [v.name for v in covariates], own),
        regression=[row for rows, _ in fits for row in rows],
        p_proportional=drift,
        absolute_risk=risk,
        notes=notes,
    )
    return Appraisal(
        added_value=added_value(held, outcome),
        signatures=[
            _signature(name, scores[patients], outcome, held.folds, covariates)
            for name, scores in signatures.items()
        ],
        remark=remark,
    )


def _signature(
    name: str, scores: Floats, outcome: Outcome, folds: Ints, covariates: list[Variable]
) -> SignatureValue:
    held = held_out_score(scores, outcome, folds, directed=False)
    own, analysis = marker_variable(name, scores), "multivariable" if covariates else "univariable"
    return SignatureValue(
        signature=name,
        accuracy=accuracy(concordance(held.genes, outcome, folds), outcome.family),
        effect=regression(own + covariates, outcome, analysis)[0][0] if own else None,
        added_value=added_value(held, outcome, f"the genes of {quoted(name)}"),
    )


def _labels(reading: OutcomeReading, choices: RemarkChoices) -> Labels:
    """An event such as 1 or yes is called by its column's name."""
    event = reading.event or "1"
    named = reading.column if number(event) is not None or same_answer(event, "1") else event
    return Labels(
        time=label(choices.time_label or f"Time ({label(reading.time or 'follow-up')})", 60),
        event=label(choices.event_label or named, 40),
    )
