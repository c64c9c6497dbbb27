"""Which figures and sections an analysis and a gene get."""

import pandas as pd

from cams.differential.figures import chains, effects, intensity
from cams.differential.tables import DifferentialTables
from cams.report.figure import Figures, by_name
from cams.report.pages import render
from cams.tables import records

LISTED_GENES, REPORTED_GENES, LISTED_NEIGHBOURS = 25, 3, 15


def figures(result: DifferentialTables) -> Figures:
    """The figures of the whole analysis."""
    return by_name(
        effects.ranked_genes(result),
        effects.fdr_by_rank(result),
        intensity.leading_clusters(result),
        chains.cluster_count(result),
        chains.convergence(result),
    )


def gene_figures(result: DifferentialTables, gene: str) -> Figures:
    """The figures of one gene, named by id or symbol. An untested gene has none."""
    row = result.genes.iloc[result.position(gene)]
    if pd.isna(row["cluster"]):
        return {}
    return by_name(
        effects.group_effects(result, row["gene"]),
        effects.contrasts(result, row["gene"]),
        intensity.cluster_of(result, row["gene"]),
    )


def gene_page(result: DifferentialTables, gene: str, app: bool = False) -> str:
    return render(
        "differential/gene.html",
        summary=result.summary,
        gene=records(result.genes.iloc[[result.position(gene)]])[0],
        neighbours=records(result.co_clustering(gene).head(LISTED_NEIGHBOURS)),
        figures=gene_figures(result, gene),
        app=app,
    )


def page(result: DifferentialTables, app: bool = False) -> str:
    called = result.genes["gene"][result.genes["called"]].head(0 if app else REPORTED_GENES)
    return render(
        "differential/analysis.html",
        summary=result.summary,
        genes=records(result.genes.head(LISTED_GENES)),
        sections=[gene_page(result, gene) for gene in called],
        figures=figures(result),
        app=app,
    )
