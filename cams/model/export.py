"""Making a subtype's portable model."""

import numpy as np

from cams.model.portable import Membership, ModelGene, Risk, Scale, SubtypeModel, WeightedGene
from cams.model.study import GroupModel
from cams_core.arrays import Floats, Ints
from cams_core.markers import separation
from cams_core.placement.centroids import fit_rule
from cams_core.placement.replication import coherence, fingerprints
from cams_core.placement.scaling import Reference, alignment, choose_anchors, misfit
from cams_core.version import __version__


def export_model(study: GroupModel) -> SubtypeModel:
    values = study.cohort.prepared.values
    membership = risk = None
    taken, effects = np.zeros(0, int), np.zeros(len(values))
    if not study.members.all():
        rule = fit_rule(values, study.members, study.seed)
        taken, effects = rule.genes, separation(values, study.members).standardised[0]
        markers = _weighted(study, rule.genes, rule.weights, rule.midpoints)
        membership = Membership(
            markers=markers,
            intercept=rule.intercept,
            accuracy=rule.accuracy,
            share=study.members.mean(),
            coherence=coherence(values[rule.genes], np.array([gene.weight for gene in markers])),
        )
    if study.tuned is not None:
        fitted, outcome = study.tuned.signature, study.lasso.outcome
        taken = np.append(taken, fitted.genes)
        risk = Risk(
            scale=outcome.family.risk_scale,
            signature=_weighted(study, fitted.genes, fitted.coefficients, fitted.means),
            intercept=fitted.intercept,
            threshold=outcome.family.poor_from(outcome.values),
        )
    anchors = choose_anchors(effects, study.cohort.prepared.means, taken)
    rows = study.cohort.prepared.genes[anchors]
    return SubtypeModel(
        cams_version=__version__,
        subtype_id=study.subtype_id,
        verdict=study.verdict,
        patients=len(study.members),
        outcome=study.choice,
        membership=membership,
        risk=risk,
        scale=_scale(study, anchors),
        fingerprints=sorted(fingerprints(study.cohort.expression[rows])),
    )


def _short(value: float) -> float:
    """Single precision, which is all that the matrix has."""
    return float(f"{value:.7g}")


def _genes(study: GroupModel, genes: Ints) -> list[ModelGene]:
    prepared = study.cohort.prepared
    deviations = prepared.values[genes].std(axis=1, dtype=float)
    columns = study.gene_ids[genes], prepared.means[genes], deviations
    return [
        ModelGene(gene=gene, mean=_short(mean), sd=_short(deviation))
        for gene, mean, deviation in zip(*columns, strict=True)
    ]


def _weighted(
    study: GroupModel, genes: Ints, weights: Floats, centres: Floats
) -> list[WeightedGene]:
    """Weights and centres go from the prepared matrix's units to z."""
    columns = _genes(study, genes), study.symbols[genes], weights, centres
    return [
        WeightedGene(
            **dict(gene),
            symbol=symbol,
            weight=_short(weight * gene.sd),
            centre=_short(centre / gene.sd),
        )
        for gene, symbol, weight, centre in zip(*columns, strict=True)
    ]


def _scale(study: GroupModel, anchors: Ints) -> Scale:
    prepared = study.cohort.prepared
    values = prepared.values[anchors] + prepared.means[anchors, None]
    every = np.ones(len(anchors), bool)
    reference = Reference(prepared.means[anchors], values.std(axis=1), every, values.shape[1])
    misfits = [misfit(patient, every) for patient in reference.z(values).T]
    return Scale(
        anchors=_genes(study, anchors),
        drift=_short(max(alignment(patient, reference)[2] for patient in values.T)),
        misfit=_short(np.quantile(misfits, 0.9)),
    )
