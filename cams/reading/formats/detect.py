"""Each file goes to its reader by what it holds, never by what it is called."""

from pathlib import Path
from typing import Literal

from isal import isal_zlib
from isal.igzip_lib import IsalError

from cams.reading import limits
from cams.reading.account import Account
from cams.reading.formats import delimited, gct, geo
from cams.reading.options import ReadOptions
from cams.reading.tables import NumberTable, TextTable
from cams.reading.text.source import GZIP, TextSource, open_source
from cams_core.errors import InputError

Container = Literal["text", "workbook", "parquet", "hdf5"]

SIGNATURES: dict[bytes, Container] = {
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"PAR1\x15": "parquet",
    b"\x89HDF": "hdf5",
}
UNREAD = {
    (b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"Rar!"): "is packed with "
    "something other than gzip. Unpack it first",
    (b"RDX2\n", b"RDX3\n", b"X\n\0\0"): "holds R objects. Write the table out with write.csv",
    (b"%PDF",): "is a PDF. Find the table as text or as a workbook",
    (b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml"): "is a web page or XML, not a table. "
    "The download may have failed",
    (b"version https://git-lfs",): "is a Git LFS pointer, not the data. Fetch it with git lfs pull",
    (b"%%MatrixMarket",): "is a Matrix Market file, which has no ids. Convert it to h5ad or TSV",
}


def container(path: Path) -> Container:
    """What kind of file this is. One that is absent, too large or of no use is refused."""
    try:
        if path.stat().st_size > limits.MAX_FILE_BYTES:
            raise limits.too_large(path.name, limits.MAX_FILE_BYTES, "bytes")
        if not path.is_file():
            raise InputError(f"{path} is a folder or a pipe, where a file is needed.")
        with path.open("rb") as file:
            start = file.read(4096)
        packed = start.startswith(GZIP)
        start = isal_zlib.decompressobj(31).decompress(start, 512) if packed else start
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except IsalError:  # type: ignore[misc]
        return "text"  # Reading it will say that it is damaged.
    if start[257:262] == b"ustar":
        raise InputError(f"{path.name} is a tar archive. Unpack it and give the files inside.")
    for signatures, cause in UNREAD.items():
        if start.startswith(signatures):
            raise InputError(f"{path.name} {cause}.")
    found = [kind for signature, kind in SIGNATURES.items() if start.startswith(signature)]
    kind: Container = found[0] if found else "text"
    if packed and kind != "text":
        raise InputError(f"{path.name} is a gzipped {kind} file. Unpack it first.")
    return kind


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
    if kind == "parquet":
        from cams.reading.formats.data_frame import frame_numbers, read_parquet

        table = frame_numbers(read_parquet(path, limits.MAX_CELLS), path.name, options, account)
        table.format = "Parquet"
        return table, []
    with open_source(path, options.encoding) as source:
        first = _first_line(source, options, account)
        if first.strip('"\t ') in ("#1.2", "#1.3"):
            return gct.read_gct(source, options, account), []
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
    if source.encoding == "cp1252" and options.encoding is None:
        account.note(f"{source.name} is not Unicode, and was read as Windows-1252.")
    return source.first_line()
