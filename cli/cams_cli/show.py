"""`cams show`: one subtype of a result folder."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cams_cli.jobs import say

if TYPE_CHECKING:
    from cams.search.documents import SubtypeDetail
    from cams.search.result import SearchResult

SHOWN = 20
SHOWN_BRIEFLY = 5
Method = Literal["corrected", "standard", "svd"]


def show(
    result_dir: Annotated[Path, typer.Argument(help="A folder that `cams run` wrote.")],
    subtype_id: Annotated[
        str, typer.Argument(help="A SubtypeID, a rank, `cohort`, or a group such as er=Positive.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print all of it as JSON.")] = False,
    genes: Annotated[bool, typer.Option("--genes", help="Print every gene's test as TSV.")] = False,
    method: Annotated[Method, typer.Option(help="The FDR estimate of --genes.")] = "corrected",
    model: Annotated[bool, typer.Option("--model", help="Print its model as JSON.")] = False,
    program: Annotated[
        str | None, typer.Option(help="The program that --model carries; by default the best.")
    ] = None,
    gene_sets: Annotated[
        Path | None, typer.Option(help="Print its enrichment in this GMT file's sets as TSV.")
    ] = None,
    ranked: Annotated[
        bool, typer.Option("--ranked", help="Print ranked tests of gene sets, with direction.")
    ] = False,
) -> None:
    """Show a subtype's patients, identifier genes, outcome genes, p-values and family."""
    from cams.search.documents import COHORT
    from cams.search.family_documents import Enrichment
    from cams.search.result import SearchResult
    from cams.tables import as_table, write_table

    result = SearchResult.load(result_dir)
    if genes:
        write_table(result.gene_table(subtype_id, method), sys.stdout.buffer)
        return
    if model:
        print(result.model(subtype_id, program).model_dump_json())
        return
    if ranked:
        write_table(result.gene_set_tests(subtype_id, gene_sets), sys.stdout.buffer)
        return
    if gene_sets:
        rows = result.enrichment_rows(subtype_id, gene_sets)
        write_table(as_table(rows, Enrichment), sys.stdout.buffer)
        return
    if as_json:
        shown = result.summary if subtype_id == COHORT else result.subtype(subtype_id)
        print(shown.model_dump_json(indent=2))
        return
    if subtype_id == COHORT:
        whole = result.summary.cohort
        say(f"The whole cohort: {whole.patients} patients tested")
        say(f"p_association {_figure(whole.p_association)}, n01 {_figure(whole.n01)}", "")
        _say_cohort_model(result)
    else:
        subtype = result.subtype(subtype_id)
        say(
            f"Subtype {subtype.subtype_id}: {subtype.verdict}. Rank {subtype.rank} of "
            f"{result.summary.counts.subtypes}, family {subtype.family}. "
            f"The analysis's verdict is {result.verdict}."
        )
        figures = ("p_association", "p_specific", "n01", "n01_p", "n01_q", "ratio")
        say(", ".join(f"{name} {_figure(getattr(subtype, name))}" for name in figures), "")
        _say_treatment(result, subtype)
        _say_programs(result, subtype)
        say(f"Patients ({len(subtype.patients)}): {', '.join(subtype.patients)}", "")
        identifier = subtype.identifier_genes
        say(f"Identifier genes ({_extent(len(identifier))}): {', '.join(identifier[:SHOWN])}", "")
        _say_family(result, subtype_id)
    table = result.outcome_genes(subtype_id, ratios=False)
    whole_list = "cohort_genes.tsv" if subtype_id == COHORT else "--json"
    say(f"Outcome genes ({_extent(len(table), source=whole_list)}):")
    if len(table):
        table = result.with_ratios(subtype_id, table[:SHOWN]).dropna(axis=1, how="all")
        print(table.to_string(index=False, float_format=_figure, na_rep="-"))


def _say_cohort_model(result: "SearchResult") -> None:
    if follow_up := result.follow_up:
        say(follow_up.of_cohort(bool(result.summary.outcome.covariates)))
        if genes := [f"{g.symbol or g.gene} {g.weight:+.2g}" for g in follow_up.cohort_genes]:
            say(f"Its strongest genes, with their weights per z: {', '.join(genes)}.")
    say("--model prints its model. `cams prognosis` and `validate` take `--subtype cohort`.", "")


def _say_treatment(result: "SearchResult", subtype: "SubtypeDetail") -> None:
    if result.treatment and (row := subtype.treatment):
        for lead in result.treatment.leads:
            if lead.subtype and lead.subtype.subtype_id == subtype.subtype_id:
                say(lead.sentence)
        names = ("effect_inside", "effect_outside", "p_differs")
        figures = ", ".join(f"{name} {_figure(getattr(row, name))}" for name in names)
        say(f"Treatment, as observed: {figures}. {result.treatment.caution}", "")


def _say_programs(result: "SearchResult", subtype: "SubtypeDetail") -> None:
    for story in result.stories(subtype.subtype_id):
        say(story.sentence, "")
    if rows := subtype.interactions:
        table = result.interactions[result.interactions["subtype_id"] == subtype.subtype_id]
        shown = ["effect_inside", "effect_outside", "p_differs", "p_beyond_cohort", "verdict"]
        say(f"Programs ({_extent(len(rows), SHOWN_BRIEFLY)}):")
        print(
            table[["program", *shown]][:SHOWN_BRIEFLY].to_string(index=False, float_format=_figure),
            "\n",
        )


def _say_family(result: "SearchResult", subtype_id: str) -> None:
    family = result.family(subtype_id)
    markers = ", ".join(marker.symbol or marker.gene for marker in family.markers[:SHOWN_BRIEFLY])
    say(
        f"Family {family.family}: subtypes {family.subtypes}, patients by consensus "
        f"{family.patients}, stability {family.stability:.2f}. Markers: {markers}.",
        "",
        "Closest clinical columns:",
    )
    for row in result.clinical_rows(subtype_id)[:SHOWN_BRIEFLY]:
        if row.strength is not None:
            follows = "; the subtype largely follows it" if row.mirrors else ""
            print(f"  {row.column}: strength {row.strength:.2f}, q {_figure(row.q)}{follows}")
    print()


def _figure(value: float | None) -> str:
    return "not computed" if value is None else f"{value:.3g}" if value % 1 else str(int(value))


def _extent(count: int, shown: int = SHOWN, source: str = "--json") -> str:
    return f"{count:,}" + (f"; the first {shown}, and {source} gives all" if count > shown else "")
