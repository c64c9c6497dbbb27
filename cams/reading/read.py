"""Files in, a dataset out."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from cams.reading.account import Account
from cams.reading.assembly.separate import assemble_studies
from cams.reading.assembly.swapped import check_not_swapped, telling_a_swap
from cams.reading.dataset import Dataset
from cams.reading.folders import NamedFile, data_files, is_clinical, listed
from cams.reading.formats.containers import Unpacker
from cams.reading.formats.detect import read_text_file
from cams.reading.formats.file_sets import read_expression
from cams.reading.gene_sets import read_gmt
from cams.reading.options import DEFAULTS, ReadOptions
from cams.wording import listing
from cams_core.errors import InputError

File = str | PathLike[str]


def read_dataset(
    expression: File | Sequence[File],
    clinical: File | Sequence[File] | None = (),
    annotation: File | Sequence[File] | None = None,
    options: ReadOptions = DEFAULTS,
    gene_sets: File | None = None,
) -> Dataset:
    """The dataset that these files hold; `cams.read_dataset` describes the arguments."""
    account = Account()
    with Unpacker() as unpacker:
        # The small files go first, so that a slip in one of them costs no wait.
        described = _files(clinical, unpacker)
        if any(map(is_clinical, described)):  # A whole download may be given for its tables.
            described = [file for file in described if is_clinical(file) or not file.found]
        tables = [read_text_file(f.path, "clinical_sheet", options, account) for f in described]
        probes = _files(annotation, unpacker)
        symbols = [read_text_file(f.path, "annotation", options, account) for f in probes]
        sets = read_gmt(path) if (path := _only(gene_sets, unpacker)) else {}
        files = [
            file
            for file in _files(expression, unpacker)
            if not (file.found and any(map(file.path.samefile, described)))
        ]
        with telling_a_swap(tables, options):
            studies, found = read_expression(files, tables, options, account)
    for study in studies.values():
        check_not_swapped(study.table, tables, options)
    dataset = assemble_studies(studies, found + tables, symbols, options, account)
    dataset.reading.name = listing(dict.fromkeys(map(_chosen_name, _paths(expression))), 3)
    return replace(dataset, gene_sets=sets)


def _paths(given: File | Sequence[File] | None) -> Sequence[File]:
    return [given] if isinstance(given, str | PathLike) else given or ()


def _chosen_name(path: File) -> str:
    """That of the file or the folder that the user chose."""
    return path.name.partition("/")[0] if isinstance(path, NamedFile) else Path(path).name


def _files(given: File | Sequence[File] | None, unpacker: Unpacker) -> list[NamedFile]:
    """The files themselves, and those that hold the data of any folders and archives."""
    paths = _paths(given)
    uploads = [path for path in paths if isinstance(path, NamedFile)]
    if len(uploads) > 1:
        uploads = [f for f in uploads if not f.found] + data_files([f for f in uploads if f.found])
    files = [f for path in paths if not isinstance(path, NamedFile) for f in listed(Path(path))]
    return [each for file in dict.fromkeys([*files, *uploads]) for each in unpacker.files(file)]


def _only(given: File | None, unpacker: Unpacker) -> Path | None:
    files = _files(given, unpacker)
    if given and len(files) != 1:
        raise InputError(f"{Path(given).name} holds {len(files)} tables, where one is needed.")
    return files[0].path if files else None
