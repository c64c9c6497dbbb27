"""`cams inspect`: how a dataset is read, before anything is analysed."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from cams.reading.options import ReadOptions
from cams.wording import counted, listing
from cams_cli.reading import AnnotationFile, ClinicalFiles, ExpressionFiles, with_read_options

if TYPE_CHECKING:
    from cams.reading.columns import ColumnSummary
    from cams.reading.dataset import Dataset

_OF_THE_FILE = ("genes", "samples", "sample_ids", "missing")


@with_read_options()
def inspect(
    expression: ExpressionFiles,
    clinical: ClinicalFiles = None,
    annotation: AnnotationFile = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    *,
    options: ReadOptions,
) -> None:
    """Show how a dataset is read, and which clinical columns it has."""
    from cams.reading.columns import describe_columns
    from cams.reading.read import read_dataset

    dataset = read_dataset(expression, clinical, annotation, options)
    columns = describe_columns(dataset)
    if as_json:
        document = dataset.reading.model_dump(mode="json") | {"sample_ids": dataset.sample_ids}
        document["kept"] = {name: document[name] for name in _OF_THE_FILE}
        document |= {name: document.pop(f"{name}_in_file") for name in _OF_THE_FILE}
        document["columns"] = [column.model_dump(mode="json") for column in columns]
        typer.echo(json.dumps(document, indent=2))
        return
    for line in _overview(dataset):
        typer.echo(line)
    if not columns:
        typer.echo("\nThere are no clinical columns. Give a table with --clinical.")
        return
    typer.echo("\nClinical columns")
    names = [repr(column.name)[1:-1] for column in columns]
    width = min(40, max(map(len, names)))
    for name, column in zip(names, columns, strict=True):
        typer.echo(f"  {name:{width}}  {column.type:11}  {_content(column)}".rstrip())


def _overview(dataset: "Dataset") -> list[str]:
    reading = dataset.reading

    def amount(kept: int, found: int | None) -> str:
        return f"{kept:,}" if found == kept else f"{kept:,} of {found:,}"

    scale = "left as it is" if reading.scale == "log" else f"now {reading.transform}"
    lines = [
        f"Format    {reading.format}, {reading.orientation.replace('_', ' ')}",
        f"Genes     {amount(reading.genes, reading.genes_in_file)}: {listing(dataset.gene_ids, 3)}",
        f"Samples   {amount(reading.samples, reading.samples_in_file)}: "
        f"{listing(dataset.sample_ids, 3)}",
        f"Missing   {counted(reading.missing, 'value')}",
        f"Scale     {reading.scale}, {scale}",
    ]
    if dataset.symbols is not None:
        lines.append(f"Symbols   for {counted(sum(map(bool, dataset.symbols)), 'gene')}")
    for match in reading.matches:
        by = "in order" if match.id_column is None else f"by {match.id_column or 'row names'!r}"
        lines.append(
            f"Joined    {match.table}, {by}: {counted(match.samples, 'sample')}, "
            f"{counted(match.unused_rows, 'row')} unused"
        )
    return lines + (
        ["", "Notes", *(f"  {note}" for note in reading.notes)] if reading.notes else []
    )


def _content(column: "ColumnSummary") -> str:
    if column.type == "numeric":
        parts = [f"{column.minimum:g} to {column.maximum:g}"]
    elif 0 < len(column.levels) <= 6:
        parts = [", ".join(f"{listing([level.value])} ({level.count})" for level in column.levels)]
    else:
        parts = [counted(column.distinct, "value")]
    if column.event is not None:
        parts.append(f"event {column.event!r}")
    if column.missing:
        parts.append(f"{column.missing:,} missing")
    return "; ".join(parts)
