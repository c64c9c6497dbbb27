"""What a validation's page opens with: whom and which genes it tested, and what came of it."""

from collections.abc import Sequence

from cams.model.portable import ScoredGene, SubtypeModel, WeightedGene
from cams.report.answers import GENES, NAMED, WHO, Answers, goes_with, high_and_low
from cams.search.programs.sentences import event_name
from cams.validation.documents import ValidationSummary
from cams.wording import counted, quoted
from cams_core.outcome_families import BY_RISK_SCALE, OUTCOME_FAMILIES


def answers(summary: ValidationSummary) -> Answers:
    said = {}
    if model := summary.model:
        said = {WHO: _who(summary, model), GENES: _genes(summary, model)}
    return {question: text for question, text in said.items() if text} | {
        "Result": summary.sentence
    }


def _strongest(genes: Sequence[WeightedGene | ScoredGene]) -> list[tuple[str, float]]:
    ranked = sorted(genes, key=lambda gene: -abs(gene.weight))
    return [(gene.symbol or gene.gene, gene.weight) for gene in ranked[: 2 * NAMED]]


def _who(summary: ValidationSummary, model: SubtypeModel) -> str:
    everyone = counted(len(summary.patients), "new patient")
    if not model.markers:
        return f"{everyone}."
    marks = high_and_low(_strongest(model.markers))
    return f"{summary.subtype.members:,} of {everyone} are members. The subtype is {marks}."


def _genes(summary: ValidationSummary, model: SubtypeModel) -> str:
    """The claim that was put to the test."""
    event = event_name(summary.outcome) if summary.outcome else "events"
    if (claim := model.dependence) and claim.genes:
        return (
            f"The treatment's effect was expected to depend on {quoted(claim.program)}. A high "
            f"score on that program is {high_and_low(_strongest(claim.genes))}."
        )
    if summary.treatment and summary.treatment.decides:
        return ""
    if (found := model.interaction) and found.inside and model.searched:
        rises = found.inside.estimate > 0
        direction = OUTCOME_FAMILIES[model.searched.kind].directions[rises].format(event=event)
        return (
            f"The search's estimate was that in members a high score on {quoted(found.program)} "
            f"goes with {direction}. A high score is {high_and_low(_strongest(found.genes))}."
        )
    if model.risk is None:
        return ""
    expected = goes_with(
        _strongest(model.signature), BY_RISK_SCALE[model.risk.scale].directions, event
    )
    return f"The model's strongest genes lead it to expect this. {expected}"
