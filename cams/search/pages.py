"""Which figures and sections a search and a subtype get."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cams.model.documents import Prognosis
from cams.model.figures import model_figures, nested_accuracy
from cams.report.figure import Figures, by_name
from cams.report.pages import render
from cams.search.documents import COHORT
from cams.search.families import describe_family
from cams.search.family_documents import ClinicalAssociation, Enrichment
from cams.search.figures import genes, makeup, matrices, nulls
from cams.search.tables import SearchTables
from cams.tables import records
from cams_core.errors import InputError

REPORTED_FAMILIES, LISTED_FAMILIES, LISTED_GENES, LISTED_SETS = 3, 10, 15, 50


def _gene_figures(result: SearchTables, group: str) -> Figures:
    try:
        table = result.gene_table(group)
    except InputError:  # Too few patients of one class.
        return {}
    if table.empty:
        return {}
    curve = result.curve(group)
    return by_name(
        genes.outcome_genes(result, group, table),
        genes.p_values(table),
        genes.z_scores(curve) if curve else None,
        genes.fdr(table) if curve else None,
    )


def figures(result: SearchTables) -> Figures:
    """The figures of the whole search."""
    return _gene_figures(result, COHORT) | by_name(
        nulls.search_null(result),
        nested_accuracy(result.follow_up.honest) if result.follow_up else None,
        matrices.patient_map(result),
        nulls.n01_p_values(result),
        nulls.n01_fdr(result),
        nulls.ratios(result),
    )


def _describing_figures(
    result: SearchTables, subtype_id: str, clinical: list[ClinicalAssociation]
) -> Figures:
    sets = result.enrichment_rows(subtype_id, most=LISTED_SETS) if result.dataset.gene_sets else []
    return _gene_figures(result, subtype_id) | by_name(
        matrices.heatmap(result, subtype_id, [one.column for one in clinical]),
        nulls.subtype_score(result, subtype_id),
        makeup.clinical(clinical),
        makeup.enrichment(sets),
    )


def subtype_figures(
    result: SearchTables, subtype_id: str | int, prognosis: Prognosis | None
) -> Figures:
    """The figures of one subtype, and of its prognostic model if that is given."""
    name = result.subtype_id(result.row(subtype_id))
    described = _describing_figures(result, name, result.clinical_rows(name))
    return described | (model_figures(prognosis, result.summary.outcome.time) if prognosis else {})


def prognosis_page(result: SearchTables, prognosis: Prognosis, app: bool = False) -> str:
    drawn = model_figures(prognosis, result.summary.outcome.time)
    return render(
        "search/prognosis.html", result=result, prognosis=prognosis, figures=drawn, app=app
    )


def enrichment_page(sets: Sequence[Enrichment]) -> str:
    return render("search/enrichment.html", figures=by_name(makeup.enrichment(sets)), app=True)


def subtype_page(result: SearchTables, subtype_id: str, app: bool = False) -> str:
    """The app fetches the prognosis apart, since it may have to be fitted first."""
    subtype = result.subtype(subtype_id)
    name = subtype.subtype_id
    followed, clinical = result.followed(name), result.clinical_rows(name)
    return render(
        "search/subtype.html",
        summary=result.summary,
        subtype=subtype,
        family=followed or describe_family(result, result.row(name)),
        warnings=followed.warnings if followed else [],
        clinical=clinical,
        has_gene_sets=bool(result.dataset.gene_sets),
        figures=_describing_figures(result, name, clinical),
        prognosis=prognosis_page(result, followed.prognosis) if followed and not app else None,
        app=app,
    )


def _leaders(result: SearchTables) -> pd.DataFrame:
    table = result.subtypes
    sizes = table.groupby("family")["family"].transform("size")
    return table.assign(subtypes=sizes).drop_duplicates("family").head(LISTED_FAMILIES)


def page(result: SearchTables, app: bool = False) -> str:
    leaders, found, wide = _leaders(result), result.has_subtype, result.verdict == "cohort_wide"
    # Without a finding, a report folds one candidate away for the curious.
    shown = leaders.head(1)
    if found:
        shown = leaders[leaders["verdict"] == shown["verdict"].iloc[0]].head(REPORTED_FAMILIES)
    return render(
        "search/search.html",
        summary=result.summary,
        follow_up=result.follow_up,
        outcome_family=result.cohort.outcome.family,
        found=found,
        leaders=records(leaders),
        family_sizes=np.unique(result.findings.leaders, return_counts=True)[1].tolist(),
        shown=records(shown),
        sections={} if app else {name: subtype_page(result, name) for name in shown["subtype_id"]},
        cohort_genes=records(result.gene_table(COHORT).head(LISTED_GENES)) if wide else [],
        figures=figures(result),
        app=app,
    )
