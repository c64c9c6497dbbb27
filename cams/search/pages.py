"""Which figures and sections a search and a subtype get."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cams.model.documents import Prognosis
from cams.model.figures import model_figures, nested_accuracy
from cams.report.figure import Figure, Figures, by_name
from cams.report.pages import render
from cams.search.documents import COHORT
from cams.search.families import describe_family
from cams.search.family_documents import ClinicalAssociation, Enrichment
from cams.search.figures import genes, makeup, matrices, nulls, programs, treatment
from cams.search.figures.sets import ranked_sets
from cams.search.programs.documents import Interaction
from cams.search.ranked_sets import CHOSEN
from cams.search.studies.figures import study_forests
from cams.search.tables import SearchTables
from cams.tables import records
from cams_core.errors import InputError
from cams_core.inference.verdicts import SUBTYPE_VERDICTS

REPORTED_FAMILIES, LISTED_FAMILIES, LISTED_GENES, LISTED_SETS = 3, 10, 15, 50
LISTED_TESTS = 100


def _gene_figures(result: SearchTables, group: str) -> Figures:
    try:
        table = result.gene_table(group, ratios=False)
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


def _program_figures(result: SearchTables, subtype_id: str) -> Figures:
    """Its claims or, without any, the program that comes closest to one."""
    own = result.interactions[result.interactions["subtype_id"] == subtype_id]
    if own.empty:
        return {}
    shown = own[(own["verdict"] != "none") | own["prior"]]
    rows = [Interaction(**row) for row in records(shown if len(shown) else own[:1])]
    return by_name(
        programs.effects_forest(result, rows), *programs.by_level(result, int(own.index[0]))
    )


def figures(result: SearchTables) -> Figures:
    """The figures of the whole search."""
    drawn = treatment.treatment_figures(result) | _gene_figures(result, COHORT)
    return drawn | by_name(
        programs.effects_forest(result, result.summary.stories),
        *study_forests(result.summary.across_studies, result.cohort.outcome.family),
        programs.interaction_map(result),
        nulls.search_null(result),
        nested_accuracy(result.follow_up.honest) if result.follow_up else None,
        matrices.patient_map(result),
        nulls.n01_p_values(result),
        nulls.n01_fdr(result),
        nulls.ratios(result),
    )


def _ranked_sets(tests: pd.DataFrame) -> Figure | None:
    return ranked_sets(tests, 0.05, CHOSEN)


def _describing_figures(
    result: SearchTables, subtype_id: str, clinical: list[ClinicalAssociation]
) -> Figures:
    sets = result.enrichment_rows(subtype_id, most=LISTED_SETS) if result.dataset.gene_sets else []
    drawn = _program_figures(result, subtype_id) | _gene_figures(result, subtype_id)
    drawn |= treatment.subtype_figures(result, subtype_id)
    return drawn | by_name(
        *study_forests(result.summary.across_studies, result.cohort.outcome.family, subtype_id),
        programs.against_the_rest(result, subtype_id),
        matrices.heatmap(result, subtype_id, [one.column for one in clinical]),
        nulls.subtype_score(result, subtype_id),
        makeup.clinical(clinical),
        makeup.enrichment(sets),
        _ranked_sets(result.gene_set_tests(subtype_id)) if result.dataset.gene_sets else None,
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


def enrichment_page(sets: Sequence[Enrichment], tests: pd.DataFrame) -> str:
    drawn = by_name(makeup.enrichment(sets), _ranked_sets(tests))
    return render("search/enrichment.html", figures=drawn, app=True)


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
        by_genes=SUBTYPE_VERDICTS[result.findings.by_genes[result.row(name)]],
        stories=result.stories(name),
        outcome_family=result.cohort.outcome.family,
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
        best = {shown["verdict"].iloc[0], "specific", "differs"}
        shown = leaders[leaders["verdict"].isin(best)].head(REPORTED_FAMILIES)
    stories = result.summary.stories
    reported = [*(one.subtype_id for one in stories[:REPORTED_FAMILIES]), *shown["subtype_id"]]
    reported = [] if app else [*dict.fromkeys(reported)][: REPORTED_FAMILIES + 1]
    claim = result.treatment and result.treatment.claim
    benefiting = claim.subtype.subtype_id if claim and claim.subtype else None
    if benefiting and not app:
        reported = [*dict.fromkeys([benefiting, *reported])]
    return render(
        "search/search.html",
        summary=result.summary,
        follow_up=result.follow_up,
        outcome_family=result.cohort.outcome.family,
        found=found,
        leaders=records(leaders),
        family_sizes=np.unique(result.findings.leaders, return_counts=True)[1].tolist(),
        shown=records(shown),
        stories=stories,
        benefiting=benefiting,
        treatment_subtypes=records(result.treatment_effects[::2][:LISTED_TESTS]),
        treatment_programs=records(result.treatment_programs[:LISTED_TESTS]),
        sections={name: subtype_page(result, name) for name in reported},
        cohort_genes=records(
            result.with_ratios(COHORT, result.gene_table(COHORT, ratios=False)[:LISTED_GENES])
        )
        if wide
        else [],
        figures=figures(result),
        app=app,
    )
