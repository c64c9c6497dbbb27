"""The steps from a table of numbers to a dataset, the same for every format and interface."""

import numpy as np

from cams.reading.account import Account
from cams.reading.assembly.clinical import join_clinical
from cams.reading.assembly.controls import drop_controls
from cams.reading.assembly.genes import drop_non_genes, name_genes
from cams.reading.assembly.matrix import Matrix, picked, row_chunks
from cams.reading.assembly.orientation import oriented
from cams.reading.assembly.patients import choose_samples
from cams.reading.assembly.samples import (
    ENOUGH_GENES,
    count_missing,
    drop_non_samples,
    usable_samples,
)
from cams.reading.assembly.scale import (
    centre_patients,
    clear_missing_codes,
    detect_scale,
    to_log_scale,
)
from cams.reading.cells import distinct
from cams.reading.column_types import clinical_frame
from cams.reading.columns import stray_cells
from cams.reading.dataset import Dataset, Reading
from cams.reading.options import ReadOptions, option
from cams.reading.tables import NumberTable, TextTable
from cams.wording import counted, listing, quoted, unknown
from cams_core.errors import InputError


def assemble(
    table: NumberTable,
    clinical: list[TextTable],
    annotation: TextTable | None,
    options: ReadOptions,
    account: Account,
) -> Dataset:
    _check_ignored(table, options)
    matrix, orientation = oriented(table, clinical, options, account)
    genes_in_rows = orientation == "genes_in_rows"
    drop_non_genes(matrix, options, account)
    if not genes_in_rows and options.orientation == "auto" and table.orientation is None:
        _check_not_clinical(matrix, table.source)
    _check_left(len(matrix.gene_ids), "gene", table, account)
    if table.named_columns if genes_in_rows else table.named_rows:
        drop_non_samples(matrix, table.leading * genes_in_rows, clinical, options, account)
    elif table.format in ("array", "data frame"):
        clinical = _for_unnamed_samples(matrix, clinical, table.format == "data frame")
    elif any(other.ids == "column" for other in clinical):
        raise InputError(f"{table.source} has no sample ids, so no clinical table can be joined.")
    genes_in_file, samples_in_file = matrix.values.shape
    _check_left(samples_in_file, "sample", table, account)

    described = join_clinical(matrix, clinical, options, account)
    if options.scale in ("auto", "log") and table.scale is None:
        clear_missing_codes(matrix.values, account)
    missing, share = count_missing(matrix.values, account)
    kept = usable_samples(matrix, share, options, account)
    _check_left(int(kept.sum()), "sample", table, account)
    failed = {name: picked(cells, ~kept) for name, cells in matrix.sample_labels.items()}
    kept, patient_column = choose_samples(matrix, kept, described, missing, options, account)
    if undescribed := picked(matrix.sample_ids, kept & ~described):
        account.note(
            f"No clinical row for {counted(len(undescribed), 'sample')} "
            f"({listing(undescribed, 3)}): kept, without an outcome."
        )
    sample_ids_in_file = list(matrix.sample_ids)
    matrix.keep_samples(kept)
    if not options.keep_controls:
        drop_controls(matrix, account)

    # Names are made distinct before genes are filtered, so that they do not depend on the filter.
    heading = table.corner if genes_in_rows else ""
    matrix.gene_ids, symbols = name_genes(matrix, heading, annotation, options, account)
    matrix.gene_labels = {} if symbols is None else {"symbol": list(symbols)}
    stated = table.scale if options.scale == "auto" else options.scale
    scale = stated or detect_scale(matrix, table.corner, options)
    transform = to_log_scale(matrix, scale, options, account)
    values = matrix.values
    if options.centre_patients:
        centre_patients(values, account)

    gaps = int(missing[kept].sum())
    if gaps and values.shape != (genes_in_file, kept.sum()):  # Some went with what was dropped.
        gaps = sum(int(np.isnan(values[chunk]).sum()) for chunk in row_chunks(values))
    conflicts = _conflicts(matrix, account)
    reading = Reading(
        genes=len(values),
        samples=values.shape[1],
        missing=gaps,
        simulated=options.simulated,
        format=table.format,
        orientation=orientation,
        scale=scale,
        transform=transform,
        centred=options.centre_patients,
        genes_in_file=genes_in_file,
        samples_in_file=samples_in_file,
        missing_in_file=int(missing.sum()),
        sample_ids_in_file=sample_ids_in_file,
        patient_column=patient_column,
        matches=account.matches,
        conflicts=conflicts,
        dropped=account.dropped,
        notes=account.notes,
    )
    symbols = symbols and [symbol or "" for symbol in matrix.gene_labels["symbol"]]
    samples = distinct(matrix.sample_ids)
    frame = clinical_frame(matrix.sample_labels, samples)
    dataset = Dataset(values, matrix.gene_ids, samples, symbols, frame, reading, failed=failed)
    reading.notes += _stray_text(dataset)
    return dataset


def _stray_text(dataset: Dataset) -> list[str]:
    notes = []
    for name in dataset.clinical.select_dtypes(exclude="number").columns:
        if cells := stray_cells(dataset, name):
            sample = next(iter(cells))
            notes.append(
                f"The column {quoted(name)} holds numbers, but for {counted(len(cells), 'cell')}: "
                f"sample {quoted(sample)} has {quoted(cells[sample])}. It can be used once that is "
                "corrected or emptied."
            )
    return notes


def _check_ignored(table: NumberTable, options: ReadOptions) -> None:
    for name in options.ignore_columns:
        columns = [table.corner, *table.row_labels, *table.column_ids]
        dropped = name in table.column_labels
        if name not in columns and name not in table.row_ids and not dropped:
            raise unknown("column", name, table.source, columns)


def _check_not_clinical(matrix: Matrix, source: str) -> None:
    """A clinical table in the place of the matrix would pass for a few genes."""
    labels = matrix.sample_labels
    if len(labels) >= 2 and len(matrix.gene_ids) <= min(2 * len(labels), ENOUGH_GENES):
        raise InputError(
            f"{source} looks like a clinical table, with columns such as {listing(labels, 3)}. "
            "The expression file comes first. If this is it, set "
            f"{option('orientation')} to samples_in_rows."
        )


def _check_left(count: int, what: str, table: NumberTable, account: Account) -> None:
    if not count:
        raise InputError(" ".join([f"No {what} is left of {table.source}.", *account.notes]))


def _for_unnamed_samples(matrix: Matrix, clinical: list[TextTable], frame: bool) -> list[TextTable]:
    """Samples without ids take clinical rows in order, and the ids that those rows have."""
    positions, tables = set(matrix.sample_ids), []
    named = False
    for table in clinical:
        heading, ids = next(iter(table.columns.items()))
        # pandas would align a shuffled series with a frame's default labels, and so do we.
        if table.ids == "column" and (named or (frame and not heading and set(ids) <= positions)):
            tables.append(table)
            continue
        if table.ids == "column" and len(set(filter(None, ids))) == len(ids) == len(positions):
            matrix.sample_ids, named = [name or "" for name in ids], True
            tables.append(table)
            continue
        tables.append(TextTable(table.source, table.columns, ids="order"))
    return tables


def _conflicts(matrix: Matrix, account: Account) -> dict[str, list[str]]:
    """The disagreements between repeated clinical rows that concern samples of the dataset."""
    present = set(matrix.sample_ids)
    conflicts = {
        name: concerned
        for name, samples in account.conflicts.items()
        if (concerned := [sample for sample in samples if sample in present])
    }
    if conflicts:
        samples = list(dict.fromkeys(sample for own in conflicts.values() for sample in own))
        account.note(
            f"The repeated clinical rows of {counted(len(samples), 'sample')} "
            f"({listing(samples, 3)}) disagree in {listing(conflicts)}; those cells are empty."
        )
    return conflicts
