"""Making a subtype's portable model."""

from typing import Any

from cams.model.calibration import remeasured
from cams.model.matching import match_genes
from cams.model.portable import (
    Membership,
    ModelGene,
    Risk,
    RiskSide,
    Scale,
    SubtypeModel,
    WeightedGene,
    short,
)
from cams.model.searched import searched_outcome
from cams.model.study import GroupModel
from cams_core.placement.model import LinearScore, make_portable
from cams_core.placement.replication import fingerprints
from cams_core.version import __version__


def export_model(study: GroupModel) -> SubtypeModel:
    prepared, outcome = study.cohort.prepared, study.outcome
    made = make_portable(prepared, study.members, study.fitted, study.seed)

    def gene(row: int) -> dict[str, Any]:
        mean, sd = short(prepared.means[row]), short(made.deviations[row])
        return {"gene": study.gene_ids[row], "symbol": study.symbols[row], "mean": mean, "sd": sd}

    def weighted(score: LinearScore) -> list[WeightedGene]:
        return [
            WeightedGene(**gene(row), weight=short(weight), centre=short(centre))
            for row, weight, centre in zip(score.genes, score.weights, score.centres, strict=True)
        ]

    membership = risk = None
    if made.membership:
        membership = Membership(
            markers=weighted(made.membership),
            intercept=made.membership.intercept,
            accuracy=made.accuracy,
            share=study.members.mean(),
            coherence=made.coherence,
        )
    if made.risk:
        risk = Risk(
            scale=outcome.family.risk_scale,
            signature=weighted(made.risk),
            intercept=made.risk.intercept,
            limit=made.risk.limit,
            informative=study.fitted and study.fitted.informative,
            threshold=outcome.family.poor_from(outcome.values),
        )
    if risk and made.side:
        rule, difference = made.side
        risk.side = RiskSide(
            rule=weighted(rule), intercept=rule.intercept, difference=weighted(difference)
        )
    anchors = [ModelGene(**gene(row)) for row in made.anchors]
    dataset = study.dataset
    model = SubtypeModel(
        cams_version=__version__,
        subtype_id=study.subtype_id,
        verdict=study.verdict,
        patients=len(study.members),
        outcome=study.choice,
        searched=searched_outcome(dataset, study.reading),
        array_rows=dataset.reading.genes_in_file if dataset.reading.format == "array" else None,
        pooled=dataset.reading.study_column is not None,
        membership=membership,
        risk=risk,
        interaction=study.interaction,
        scale=Scale(
            anchors=anchors, drift=short(made.scale.drift), misfit=short(made.scale.misfit)
        ),
        fingerprints=[],
    )
    # Only their order tells rows of one name apart, so a model takes their average.
    matched = match_genes(model.genes, dataset)
    model.fingerprints = sorted(fingerprints(matched.values[len(model.genes) - len(anchors) :]))
    return remeasured(model, dataset, ~matched.comparable)
