"""Each file goes to its reader by what it holds, never by what it is called."""

from pathlib import Path
from typing import Literal

from cams.reading import limits
from cams.reading.account import Account
from cams.reading.formats import delimited, gct, geo, rcc
from cams.reading.formats.containers import container
from cams.reading.options import ReadOptions
from cams.reading.tables import NumberTable, TextTable
from cams.reading.text.source import TextSource, open_source
from cams_core.errors import InputError


def read_expression_file(
    path: Path, options: ReadOptions, account: Account, with_clinical: bool
) -> tuple[NumberTable, list[TextTable]]:
    """The expression table of a file, and any clinical table that stands apart in the same file."""
    kind = container(path)
    if kind == "workbook":
        from cams.reading.formats.workbook import read_workbook_expression

        return read_workbook_expression(path, options, account, with_clinical)
    if kind == "hdf5":
        from cams.reading.formats.h5ad import read_h5ad

        return read_h5ad(path, options), []
    if kind == "r":
        from cams.reading.formats.r_data import read_r_expression

        return read_r_expression(path, options, account)
    if kind == "parquet":
        from cams.reading.formats.data_frame import frame_numbers, read_parquet

        table = frame_numbers(read_parquet(path, limits.MAX_CELLS), path.name, options, account)
        table.format = "Parquet"
        return table, []
    with open_source(path, options.encoding) as source:
        first = _first_line(source, options, account)
        if first.strip('"\t ') in ("#1.2", "#1.3"):
            return gct.read_gct(source, options, account), []
        if rcc.is_rcc(first):
            return rcc.read_rcc(source), []
        if geo.is_geo(first):
            return geo.read_geo_expression(source, options, account), []
        if gct.is_cls(first) and path.suffix.lower() == ".cls":
            raise InputError(f"{path.name} holds class labels. Give it as the clinical file.")
        table = delimited.read_numbers(source, options, account)
        if "Program:featureCounts" in first:
            table.format, table.orientation = "featureCounts", "genes_in_rows"
            table.scale = "counts"
        return table, []


def read_text_file(
    path: Path,
    role: Literal["clinical_sheet", "annotation"],
    options: ReadOptions,
    account: Account,
) -> TextTable:
    """A clinical or an annotation table."""
    kind = container(path)
    if kind == "workbook":
        from cams.reading.formats.workbook import read_workbook_text

        return read_workbook_text(path, role, options, account)
    if kind == "parquet":
        from cams.reading.formats.data_frame import frame_text, read_parquet

        return frame_text(read_parquet(path, limits.MAX_TABLE_CELLS), path.name)
    if kind == "r":
        from cams.reading.formats.r_data import read_r_text

        return read_r_text(path, role, options, account)
    if kind == "hdf5":
        from cams.reading.formats.h5ad import read_h5ad_labels

        return read_h5ad_labels(path, "var" if role == "annotation" else "obs")
    with open_source(path, options.encoding) as source:
        first = _first_line(source, options, account)
        if geo.is_geo(first):
            reader = geo.read_geo_platform if role == "annotation" else geo.read_geo_samples
            return reader(source)
        source.limit = limits.MAX_TABLE_BYTES
        if gct.is_cls(first):
            return gct.read_cls(source, account)
        return delimited.read_text(source, options, account)


def _first_line(source: TextSource, options: ReadOptions, account: Account) -> str:
    if options.encoding is None and not source.encoding.startswith("utf"):
        name = source.encoding.replace("cp1252", "Windows-1252")
        account.note(f"{source.name} is not Unicode, and was read as {name}.")
    return source.first_line()
