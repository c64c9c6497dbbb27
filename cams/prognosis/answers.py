"""What a prognosis's page opens with."""

from cams.prognosis.documents import PrognosisSummary
from cams.report.answers import GENES, NAMED, SIZE, SURE, WHO, Answers, goes_with
from cams.search.documents import COHORT
from cams.search.programs.sentences import event_name, spelled
from cams.wording import counted
from cams_core.outcome_families import BY_RISK_SCALE


def answers(summary: PrognosisSummary) -> Answers:
    """Empty unless it is prognostic: any model has strongest genes, even in noise."""
    model = summary.prognosis
    if summary.verdict != "prognostic" or not model.signature:
        return {}
    where = "the whole cohort" if model.subtype_id == COHORT else f"subtype {model.subtype_id}"
    events = "" if model.events is None else f", {model.events:,} of them with the event"
    strongest = [(g.symbol or g.gene, g.standardised) for g in model.signature[: 2 * NAMED]]
    event = event_name(summary.tested) if summary.tested else "events"
    said = {
        WHO: f"The {counted(model.patients, 'patient')} of {where}{events}.",
        GENES: f"The model has {counted(len(model.signature), 'gene')}, of which these weigh most. "
        + goes_with(strongest, BY_RISK_SCALE[model.risk_scale].directions, event),
    }
    if (curves := model.survival) and curves.hazard_ratio:
        ratio = spelled(curves.hazard_ratio, curves.hazard_ratio_low, curves.hazard_ratio_high)
        said[SIZE] = (
            f"Patients with a poor prognosis have a hazard ratio of {ratio} against those with a "
            f"good one.{' That figure is optimistic.' * (model.method == 'lasso')}"
        )
    return said | {SURE: summary.sentence}
