"""Which figures and sections a search and a subtype get."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cams.model.documents import Prognosis
from cams.model.figures import model_figures, nested_accuracy
from cams.report.answers import WHO
from cams.report.figure import Figure, Figures, by_name
from cams.report.pages import render
from cams.search import stories
from cams.search.documents import COHORT, SubtypeDetail
from cams.search.families import describe_family
from cams.search.family_documents import ClinicalAssociation, Enrichment
from cams.search.figures import genes, makeup, matrices, nulls, programs, treatment
from cams.search.figures.sets import ranked_sets
from cams.search.genes import STRONGEST
from cams.search.programs.documents import Interaction
from cams.search.ranked_sets import CHOSEN
from cams.search.studies.figures import study_forests
from cams.search.tables import SHARED, SearchTables
from cams.tables import records
from cams_core.errors import InputError
from cams_core.inference.verdicts import SPECIFIC

REPORTED_FAMILIES, LISTED_SETS = 3, 50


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


def _strongest(result: SearchTables, group: str, drawn: Figures) -> pd.DataFrame | None:
    """The genes of the figure `outcome_genes`, for the table below it."""
    if "outcome_genes" not in drawn:
        return None
    return result.with_ratios(group, result.gene_table(group, ratios=False)[:STRONGEST])


def _subtype_stories(result: SearchTables, subtype: SubtypeDetail) -> list[stories.Story]:
    """What is claimed of it. A variant of a finding gets its first claim."""
    name = subtype.subtype_id
    rows = [row for row in result.stories(name) if row.verdict != "none"]
    claims = rows or [row for row in subtype.interactions if row.verdict != "none"][:1]
    told = [stories.program_story(result, row) for row in claims]
    is_lead = subtype.verdict == "associated" and result.verdict_words["associated"] != SHARED
    if is_lead or result.findings.by_genes[result.row(name)] == SPECIFIC:
        told.insert(0, stories.gene_story(result, name))
    return told


def subtype_page(result: SearchTables, subtype_id: str, app: bool = False) -> str:
    """The app fetches the prognosis apart, since it may have to be fitted first."""
    subtype = result.subtype(subtype_id)
    name = subtype.subtype_id
    followed, clinical = result.followed(name), result.clinical_rows(name)
    drawn, told = _describing_figures(result, name, clinical), _subtype_stories(result, subtype)
    family = followed or describe_family(result, result.row(name))
    return render(
        "search/subtype.html",
        summary=result.summary,
        subtype=subtype,
        family=family,
        by_genes=result.findings.by_genes[result.row(name)] == SPECIFIC,
        told=told,
        is_finding=name in stories.named(result),
        portrait={WHO: stories.who(result, name)},
        checks=stories.checked(result, name, clinical, family.stability),
        hypotheses=[row for row in result.stories(name) if row.verdict == "none"],
        outcome_family=result.cohort.outcome.family,
        patients=_patients(result, name),
        identifier=result.identifier_table(name),
        strongest=_strongest(result, name, drawn),
        clinical=[row for row in clinical if row.test],
        has_gene_sets=bool(result.dataset.gene_sets),
        figures=drawn,
        prognosis=prognosis_page(result, followed.prognosis) if followed and not app else None,
        app=app,
    )


def _patients(result: SearchTables, subtype_id: str) -> pd.DataFrame:
    """Its members, with their outcome as it was coded; missing for those who were not tested."""
    outcome, table = result.cohort.outcome, pd.DataFrame({"sample": result.dataset.sample_ids})
    table["outcome"] = np.where(outcome.tested, outcome.values, np.nan)
    if outcome.time is not None:
        table["time"] = outcome.time
    return table[result.mask(subtype_id)]


def _reported(result: SearchTables, found: list[stories.Story]) -> list[str]:
    """The subtypes that get a section. Without a finding, one is folded away for the curious."""
    first = [story.subtype_id for story in found] or result.subtypes["subtype_id"][:1].tolist()
    return [*dict.fromkeys(first)][:REPORTED_FAMILIES]


def page(result: SearchTables, app: bool = False) -> str:
    found, drawn, table = stories.findings(result), figures(result), result.subtypes
    if result.verdict == "subtype_associated":
        leads = table[table["verdict"] == "associated"].drop_duplicates("family")["subtype_id"]
        found = [stories.gene_story(result, name) for name in leads[:REPORTED_FAMILIES]]
    claim = result.treatment and result.treatment.claim
    benefiting = claim.subtype.subtype_id if claim and claim.subtype else None
    reported = [] if app else [*filter(None, [benefiting]), *_reported(result, found)]
    claimed = {*filter(None, [benefiting]), *(one.subtype_id for one in found)}
    checks = {name: stories.checked(result, name, result.clinical_rows(name)) for name in claimed}
    sizes = table.groupby("family")["family"].transform("size")
    wide = result.verdict == "cohort_wide" and "outcome_genes" in drawn
    return render(
        "search/search.html",
        summary=result.summary,
        follow_up=result.follow_up,
        outcome_family=result.cohort.outcome.family,
        found=found,
        checks=checks,
        cohort_answers=stories.cohort_answers(result) if wide else {},
        strongest=_strongest(result, COHORT, drawn) if wide else None,
        subtypes=table,
        leaders=table.assign(subtypes=sizes).drop_duplicates("family"),
        verdict_words=result.verdict_words,
        benefiting=benefiting,
        benefit_checks=checks[benefiting] if benefiting else {},
        treatment_subtypes=result.treatment_effects,
        treatment_programs=result.treatment_programs,
        program_genes=result.programs,
        sections={name: subtype_page(result, name) for name in dict.fromkeys(reported)},
        figures=drawn,
        app=app,
    )
