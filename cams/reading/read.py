"""Files in, a dataset out."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from cams.reading.account import Account
from cams.reading.assembly.assemble import assemble
from cams.reading.dataset import Dataset
from cams.reading.formats.detect import read_text_file
from cams.reading.formats.file_sets import read_expression
from cams.reading.gene_sets import read_gmt
from cams.reading.options import DEFAULTS, ReadOptions

File = str | PathLike[str]


def read_dataset(
    expression: File | Sequence[File],
    clinical: File | Sequence[File] | None = (),
    annotation: File | None = None,
    options: ReadOptions = DEFAULTS,
    gene_sets: File | None = None,
) -> Dataset:
    """The dataset that these files hold; `cams.read_dataset` describes the arguments."""
    account = Account()
    # The small files go first, so that a slip in one of them costs no wait.
    described = _paths(clinical)
    tables = [read_text_file(path, "clinical_sheet", options, account) for path in described]
    probes = [read_text_file(path, "annotation", options, account) for path in _paths(annotation)]
    sets = read_gmt(Path(gene_sets)) if gene_sets else {}
    files = [file for path in _paths(expression) for file in _files(path, described)]
    table, sheets = read_expression(files, tables, options, account)
    dataset = assemble(table, tables + sheets, probes[0] if probes else None, options, account)
    return replace(dataset, gene_sets=sets)


def _paths(given: File | Sequence[File] | None) -> list[Path]:
    files = [given] if isinstance(given, str | PathLike) else given or ()
    return [Path(file) for file in files]


def _files(path: Path, clinical: list[Path]) -> list[Path]:
    """The file itself, or the files of a folder other than hidden ones and the clinical table."""
    if not path.is_dir():
        return [path]
    inside = sorted(file for file in path.iterdir() if file.is_file() and file.name[0] != ".")
    return [file for file in inside if not any(map(file.samefile, clinical))]
