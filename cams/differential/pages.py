"""Which figures and sections an analysis and a gene get."""

from cams.differential.answers import answers
from cams.differential.figures import chains, effects, intensity
from cams.differential.figures.volcano import volcano
from cams.differential.tables import DifferentialTables
from cams.report.figure import Figures, by_name
from cams.report.pages import render
from cams.search.figures.sets import ranked_sets
from cams.tables import records

LEAST_LISTED, REPORTED_GENES = 25, 3
_LISTED = "gene symbol rank called fdr p contrast effect lower upper higher lacks cluster"


def figures(result: DifferentialTables) -> Figures:
    """The figures of the whole analysis."""
    of_mixture = intensity.leading_clusters, chains.cluster_count, chains.convergence
    return by_name(
        effects.ranked_genes(result),
        effects.fdr_by_rank(result),
        volcano(result),
        ranked_sets(result.gene_sets, result.summary.parameters["fdr"]),
        *(draw(result) for draw in of_mixture if result.clustered),
    )


def gene_figures(result: DifferentialTables, gene: str) -> Figures:
    """The figures of one gene, named by id or symbol. An untested gene has none."""
    if result.position(gene) >= result.summary.counts.genes:
        return {}
    return by_name(
        effects.group_effects(result, gene),
        effects.contrasts(result, gene),
        intensity.cluster_of(result, gene) if result.clustered else None,
    )


def gene_page(result: DifferentialTables, gene: str, app: bool = False) -> str:
    tested = result.effects(gene).query("role != 'group'")
    return render(
        "differential/gene.html",
        summary=result.summary,
        effect_label=result.effect_label,
        partial=tested["estimate"].isna().any(),
        gene=records(result.genes.iloc[[result.position(gene)]])[0],
        neighbours=result.co_clustering(gene) if result.clustered else [],
        figures=gene_figures(result, gene),
        app=app,
    )


def page(result: DifferentialTables, app: bool = False) -> str:
    called = result.genes["gene"][result.genes["called"]].head(0 if app else REPORTED_GENES)
    return render(
        "differential/analysis.html",
        summary=result.summary,
        genes=result.genes[_LISTED.split()].head(max(LEAST_LISTED, result.summary.counts.called)),
        answers=answers(result),
        effect_label=result.effect_label,
        directions=records(result.directions),
        gene_sets=result.gene_sets,
        legend=result.legend.set_index(["table", "column"])["meaning"].to_dict(),
        sections=[gene_page(result, gene) for gene in called],
        figures=figures(result),
        app=app,
    )
