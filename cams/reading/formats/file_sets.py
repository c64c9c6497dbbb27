"""Expression that comes as several files, most often one for each sample."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from cams.reading import limits
from cams.reading.account import Account
from cams.reading.assembly.orientation import oriented
from cams.reading.assembly.sample_ids import pair, short_names
from cams.reading.assembly.samples import drop_non_samples
from cams.reading.assembly.separate import StudyFile, study_samples
from cams.reading.cells import distinct, plain
from cams.reading.folders import GENE_LIST, SAMPLE_LIST, NamedFile, id_list, is_clinical
from cams.reading.formats.containers import container
from cams.reading.formats.detect import read_expression_file, read_text_file
from cams.reading.formats.long_table import widened
from cams.reading.formats.measures import one_measure
from cams.reading.options import ReadOptions
from cams.reading.tables import NumberTable, TextTable
from cams.reading.vocabulary import PATIENT_IDS, QUANTIFIER_COUNTS, SAMPLE_IDS
from cams.wording import listing, quoted
from cams_core.errors import InputError


def read_expression(
    files: list[NamedFile], clinical: list[TextTable], options: ReadOptions, account: Account
) -> tuple[dict[str, StudyFile], list[TextTable]]:
    """The studies by name, and the clinical tables that lay in their folders.

    Each matrix is a study, and the files of single samples make one together.
    """
    if not files:
        raise InputError("No expression file was given, or the folder holds no table.")
    lists = {
        file: (id_list(file, files, GENE_LIST), id_list(file, files, SAMPLE_LIST))
        for file in files
        if container(file.path) == "mtx"
    }
    taken = {each for both in lists.values() for each in both}
    files = [file for file in files if file not in taken]
    described = [] if all(map(is_clinical, files)) else list(filter(is_clinical, files))
    files = [file for file in files if file not in described]
    limits.check_shape("The set of files", 0, len(files))
    found = [read_text_file(file.path, "clinical_sheet", options, account) for file in described]
    names = _sample_names(files, [*clinical, *found])
    studies: dict[str, StudyFile] = {}
    parts: list[NumberTable] = []
    sheets: list[TextTable] = []
    samples: list[list[str]] = []
    for file, name in zip(files, names, strict=True):
        if file in lists:
            from cams.reading.formats.matrix_market import read_matrix_market

            table, own = read_matrix_market(file, *lists[file], options), list[TextTable]()
        else:
            table, own = read_expression_file(file.path, options, account, bool(clinical))
        table = widened(table, options, account)
        if not _as_one_sample(table, name, account):
            one_measure(table, [*clinical, *found], options, account)
        elif name == file.name and names.count(name) > 1:
            raise InputError(
                f"Several files are called {file.base}, so their samples have no names. Give "
                f"their parent folder, or upload each with its own, as in name=S1/{file.base}."
            )
        if len(files) > 1:
            if files[0].base == files[1].base and file.folder.name:
                table.source = f"{file.folder.name}/{file.base}"
            tables = [*clinical, *found, *own]
            lane = table.format == "NanoString RCC"  # It may hold eight samples, but is no study.
            if ids := [] if lane else study_samples(table, tables, options):
                studies[name] = StudyFile(table, own)
            else:
                table = _aligned(table, next(iter(parts), None), tables, options, account)
            samples.append(ids or table.column_ids)
            genes = table.values.size // max(len(samples[-1]), 1)
            limits.check_shape("The set of files", genes, sum(map(len, samples)))
            if ids:
                continue
        parts.append(table)
        sheets += own
    _check_not_alternatives(files, samples)
    if parts:
        table = parts[0] if len(parts) == 1 else _side_by_side(parts)
        studies["single samples"] = StudyFile(table, sheets)
    matrices = [study.table for study in studies.values()]
    if len(matrices) == 1:
        (study,) = studies.values()
        study.sheets[:0], found = found, []
    for study in studies.values():
        study.sheets[:] = _about_the_samples(study.sheets, [study.table], clinical, account)
    used = list(_about_the_samples(found, matrices, clinical, account))
    return studies, [other for other in found if other in used]


def _sample_names(files: list[NamedFile], tables: list[TextTable]) -> list[str]:
    """What each file's sample is called, by a GDC sample sheet or else by the file's own name."""
    paths = [file.name for file in files]
    names = short_names(paths)
    if names == paths:  # As in S1/salmon/quant.sf, the name may stand further up.
        levels = zip(*(PurePosixPath(path).parts[::-1] for path in paths), strict=False)
        names = next((list(level) for level in levels if len(set(level)) == len(paths)), names)
    for table in tables:
        if {"File ID", "File Name", "Sample ID"} <= table.columns.keys():
            samples = dict(zip(table.columns["File Name"], table.columns["Sample ID"], strict=True))
            # A pooled sample is listed as "A, B".
            listed = [(samples.get(file.base) or "").partition(",")[0] for file in files]
            names = [own or name for own, name in zip(listed, names, strict=True)]
    return names


def _check_not_alternatives(files: list[NamedFile], samples: list[list[str]]) -> None:
    """A folder often has the same samples twice, as counts and as TPM."""
    seen: dict[PurePosixPath, set[str]] = {}
    for file, own in zip(files, samples, strict=False):
        if file.found and len(own) > 1:
            earlier = seen.setdefault(file.folder, set())
            if 2 * len(earlier.intersection(own)) > len(own):
                others = [other.base for other in files if other.folder == file.folder]
                raise InputError(
                    f"Several tables in {quoted(file.folder.name)} hold the same samples: "
                    f"{listing(others)}. Give the one that is meant as a file of its own."
                )
            earlier.update(own)


def _about_the_samples(
    found: list[TextTable], tables: list[NumberTable], given: list[TextTable], account: Account
) -> Iterator[TextTable]:
    """The tables that came with the expression, but for any that are about something else."""
    carriers: list[Any] = []
    books = tuple(t.source.partition(" (sheet")[0] for t in tables if t.format == "workbook")
    for table in tables if found else ():
        carriers += [table.column_ids, table.column_labels.get("title", [])]
        known = (cell for other in given for cells in other.columns.values() for cell in cells)
        if table.orientation != "genes_in_rows" and (  # The rows may be the samples.
            table.orientation
            or len(table.row_ids) <= len(table.column_ids)
            or plain(table.corner) in (*SAMPLE_IDS, *PATIENT_IDS)
            or not set(table.row_ids).isdisjoint(known)
        ):
            carriers.append(table.row_ids)
    # A table of patients is reached through the table of samples, so that one goes first.
    for other in sorted(found, key=lambda t: set(map(plain, t.columns)).isdisjoint(SAMPLE_IDS)):
        ids: list[Any] = [*other.columns.values(), list(other.columns)]
        # A workbook's only clinical sheet must fit, and joining it says why if it does not.
        needed = other.ids == "order" or (other.source.startswith(books) and not given)
        if needed or any(pair(own, cells).matched for cells in ids for own in carriers):
            carriers += [c for name, c in other.columns.items() if plain(name) in PATIENT_IDS]
            yield other
        else:
            account.note(f"{other.source} names none of the samples, and was not used.")


def _as_one_sample(table: NumberTable, name: str, account: Account) -> bool:
    """Reduce a quantifier's table to its counts, under the name of the file, if it is one."""
    keys = [plain(column) for column in table.column_ids]
    column = next((keys.index(key) for key in QUANTIFIER_COUNTS if keys.count(key) == 1), None)
    if column is None:
        if len(keys) == 1 and keys[0] in ("count", "counts", "value", "x", "tpm", "fpkm"):
            table.column_ids, table.orientation = [name], "genes_in_rows"
        return table.column_ids == [name]
    if len(keys) > 1:
        account.note(f"Each file is one sample, read from {quoted(table.column_ids[column])}.")
    table.values, table.column_ids = table.values[:, [column]].copy(), [name]
    table.column_labels = {key: [cells[column]] for key, cells in table.column_labels.items()}
    table.format = table.format if table.format == "NanoString RCC" else "one file per sample"
    table.orientation, table.leading = "genes_in_rows", 0
    # A headerless file of fractions is not HTSeq's, and its scale is still to be found.
    if keys[column] != "readcount" or (np.nan_to_num(table.values, posinf=0) % 1 == 0).all():
        table.scale = "counts"
    return True


def _aligned(
    table: NumberTable,
    first: NumberTable | None,
    clinical: list[TextTable],
    options: ReadOptions,
    account: Account,
) -> NumberTable:
    """The table with genes in rows, in the order of the first file."""
    matrix, orientation = oriented(table, clinical, options, account)
    if orientation != "genes_in_rows":
        table.corner, table.leading = "", 0
    if len(matrix.sample_ids) > 1:
        drop_non_samples(matrix, table.leading, clinical, options, account)
    table.values, table.column_ids = matrix.values, matrix.sample_ids
    table.column_labels = matrix.sample_labels
    table.row_ids, table.row_labels = (
        (matrix.gene_ids, matrix.gene_labels) if first is None else (first.row_ids, {})
    )
    if first is not None and matrix.gene_ids != first.row_ids:
        rows = {gene: row for row, gene in enumerate(distinct(matrix.gene_ids))}
        wanted = distinct(first.row_ids)
        if differing := sorted(rows.keys() ^ wanted):
            raise InputError(
                f"{table.source} and {first.source} do not list the same genes: only one has "
                f"{listing(differing, 3)}. One may be cut short, or be no expression file, or "
                "come from another annotation."
            )
        table.values = table.values[[rows[gene] for gene in wanted]]
    return table


def _side_by_side(parts: list[NumberTable]) -> NumberTable:
    first = parts[0]
    headings = dict.fromkeys(name for part in parts for name in part.column_labels)
    return NumberTable(
        "the set of files",
        first.format,
        np.ascontiguousarray(np.hstack([part.values for part in parts])),
        first.row_ids,
        [sample for part in parts for sample in part.column_ids],
        first.corner,
        first.row_labels,
        {
            name: [
                cell
                for part in parts
                for cell in part.column_labels.get(name, [None] * len(part.column_ids))
            ]
            for name in headings
        },
        orientation="genes_in_rows",
        scale=first.scale if len({part.scale for part in parts}) == 1 else None,
    )
