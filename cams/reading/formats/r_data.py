"""RDS and RData files: matrices, data frames, ExpressionSets, SummarizedExperiments, DGELists."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from cams.reading import limits
from cams.reading.account import Account
from cams.reading.formats.data_frame import frame_numbers, frame_text
from cams.reading.formats.r_objects import Value, load
from cams.reading.formats.workbook import SHEET_NAMES
from cams.reading.options import ReadOptions, option
from cams.reading.tables import Column, NumberTable, TextTable
from cams.wording import listing, quoted, unknown
from cams_core.errors import InputError

# The names of assays, in order of preference: Biobase's, DESeq2's, tximport's, TCGAbiolinks'.
ASSAYS = ("exprs", "counts", "unstranded", "E", "logcounts")


@dataclass(frozen=True)
class RExperiment:
    """Matrices of genes by samples, with the tables that describe both."""

    assays: dict[str, Value]
    samples: pd.DataFrame | None = None
    genes: pd.DataFrame | None = None
    gene_ids: list[str] | None = None


def read_r_expression(
    path: Path, options: ReadOptions, account: Account
) -> tuple[NumberTable, list[TextTable]]:
    """The expression object, and the file's other data frames, which may describe the samples."""
    with _objects(path) as objects:
        name = _choose(objects, "sheet", options.sheet, path.name, account)
        chosen = objects.pop(name)
        if (frame := chosen.frame()) is not None:
            table = frame_numbers(frame, path.name, options, account)
        elif experiment := _experiment(chosen):
            table = _described(experiment, path.name, options, account)
        else:
            table = _matrix(chosen, path.name)
        table.format = "R"
        others = [
            _text(frame, f"{path.name} (object {quoted(other)})")
            for other, value in objects.items()
            if _cells(value) < table.values.size and (frame := value.frame()) is not None
        ]
    return table, [other for other in others if other.columns]


def read_r_text(path: Path, role: str, options: ReadOptions, account: Account) -> TextTable:
    """The table for `role`, which is "clinical_sheet" or "annotation"."""
    with _objects(path) as objects:
        objects = {name: v for name, v in objects.items() if not _is_matrix(v)} or objects
        chosen = objects[_choose(objects, role, getattr(options, role, None), path.name, account)]
        frame = chosen.frame()
        if experiment := _experiment(chosen):
            frame = experiment.genes if role == "annotation" else experiment.samples
            if role == "annotation" and frame is not None and experiment.gene_ids:
                frame.index = pd.Index(experiment.gene_ids)
        elif frame is None:
            table = _matrix(chosen, path.name)
            frame = pd.DataFrame(table.values, table.row_ids, table.column_ids)
        if frame is None or frame.empty:
            raise InputError(f"{path.name} has no table of its samples or genes.")
        return _text(frame, path.name)


def _text(frame: pd.DataFrame, source: str) -> TextTable:
    if frame.size > limits.MAX_TABLE_CELLS:
        raise limits.too_large(source, limits.MAX_TABLE_CELLS, "cells")
    return frame_text(frame, source)


@contextmanager
def _objects(path: Path) -> Iterator[dict[str, Value]]:
    """The file's tables by name. A plain list, such as GEOquery returns, stands for its members."""
    try:
        objects: dict[str, Value] = {}
        for name, value in load(path).items():
            inner = {f"{name}${key}".lstrip("$"): member for key, member in value.items()}
            objects |= {name: value} if _cells(value) else inner
        if not (tables := {name: value for name, value in objects.items() if _cells(value)}):
            raise InputError(
                f"{path.name} holds no numeric matrix, data frame, ExpressionSet or "
                "SummarizedExperiment. Save the expression as one of those with saveRDS."
            )
        yield tables
    except InputError:
        raise
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise InputError(f"{path.name} holds an R object that is damaged ({error}).") from None


def _experiment(value: Value) -> RExperiment | None:
    if value.slot("assayData"):
        return RExperiment(
            dict(value.slot("assayData").items()),
            value.slot("phenoData").frame(),
            value.slot("featureData").frame(),
        )
    if assays := value.slot("assays"):
        # Before Bioconductor 3.10 the assays lay in the environment of a reference class.
        data = assays.slot("data") or assays.slot(".xData").member(".->data")
        ranges = value.slot("rowRanges")
        names = (value, ranges.slot("ranges"), ranges.slot("partitioning"))
        return RExperiment(
            dict(data.slot("listData").items()),
            value.slot("colData").frame(),
            (ranges or value).slot("elementMetadata").frame(),
            next(filter(None, (each.slot("NAMES").strings() for each in names)), None),
        )
    # edgeR's DGEList, limma's EList and the list that tximport returns.
    matrices = {name: member for name, member in value.items() if _is_matrix(member)}
    if {"DGEList", "EList"} & {*value.classes} or {"counts", "abundance"} <= matrices.keys():
        samples = value.member("samples") or value.member("targets")
        return RExperiment(matrices, samples.frame(), value.member("genes").frame())
    return None


def _shape(value: Value) -> list[int]:
    size = value.slot("Dim") if "dgCMatrix" in value.classes else value.slot("dim")
    return size.content.tolist() if size and (value.numeric or value.slot("Dim")) else []


def _is_matrix(value: Value) -> bool:
    return len(_shape(value)) == 2


def _cells(value: Value) -> int:
    """How large a table is, and 0 for an object that is none."""
    if _is_matrix(value):
        return int(np.prod(_shape(value)))
    if experiment := _experiment(value):
        return max(map(_cells, experiment.assays.values()), default=0)
    frame = value.frame()
    return 0 if frame is None else frame.size


def _choose(
    objects: dict[str, Value], role: str, wanted: str | None, source: str, account: Account
) -> str:
    if len(objects) == 1:
        return next(iter(objects))
    if wanted is not None:
        if wanted not in objects:
            raise unknown("object", wanted, source, objects)
        return wanted
    fitting = [name for name, value in objects.items() if _experiment(value)]
    if role == "sheet":  # Tables of the samples or the genes are far smaller than the matrix.
        sizes = {name: _cells(value) for name, value in objects.items()}
        large = [name for name, size in sizes.items() if 3 * size > max(sizes.values())]
        fitting += [name for name, value in objects.items() if _is_matrix(value) and name in large]
        fitting = fitting or [n for n in large if not SHEET_NAMES["clinical_sheet"].search(n)]
    else:
        fitting = fitting or list(filter(SHEET_NAMES[role].search, objects))
    if len(fitting) != 1:
        advice = "Save it alone." if role == "annotation" else f"Name it with {option(role)}."
        raise InputError(
            f"Which object of {source} is meant: {listing(fitting or objects, 20)}? {advice}"
        )
    account.note(f"Read the object {quoted(fitting[0])} of {source}.")
    return fitting[0]


def _matrix(value: Value, source: str) -> NumberTable:
    if not _is_matrix(value):
        raise InputError(f"The assay of {source} is no matrix. Convert it with as.matrix.")
    shape = _shape(value)
    limits.check_table_shape(source, *shape)
    if value.numeric:
        values = np.ascontiguousarray(value.floats(np.float32).reshape(shape, order="F"))
    else:
        parts = value.slot("x").floats(np.float32), value.slot("i").content, value.slot("p").content
        packed = sparse.csc_array(parts, shape=shape)
        packed.check_format()
        values = packed.toarray(order="C")
    names = value.slot("dimnames") or value.slot("Dimnames")
    given = [each.strings() for _, each in names.items()] or [[], []]
    rows, columns = (
        ids or list(map(str, range(1, n + 1))) for ids, n in zip(given, shape, strict=True)
    )
    return NumberTable(
        source, "R", values, rows, columns, named_rows=bool(given[0]), named_columns=bool(given[1])
    )


def _described(
    experiment: RExperiment, source: str, options: ReadOptions, account: Account
) -> NumberTable:
    assays = experiment.assays
    if options.layer is not None and options.layer not in assays:
        raise unknown("assay", options.layer, source, assays)
    name = options.layer or next((name for name in ASSAYS if name in assays), None)
    if len(assays) > 1:
        if name is None:
            raise InputError(
                f"Which assay of {source} is meant: {listing(assays, 20)}? Name it with "
                f"{option('layer')}."
            )
        account.note(f"Read the assay {quoted(name)}, of {listing(assays)}.")
    table = _matrix(assays[name or next(iter(assays))], source)
    table.orientation = "genes_in_rows"
    if experiment.gene_ids:
        table.row_ids, table.named_rows = experiment.gene_ids, True
    samples = experiment.samples
    if samples is not None and samples.index.dtype == "str" and not table.named_columns:
        table.column_ids, table.named_columns = list(samples.index), True
    table.row_labels = _labels(experiment.genes, len(table.row_ids), source)
    table.column_labels = _labels(samples, len(table.column_ids), source)
    return table


def _labels(frame: pd.DataFrame | None, rows: int, source: str) -> dict[str, Column]:
    if frame is None or frame.empty:
        return {}
    if len(frame) != rows:
        raise InputError(f"{source} describes {len(frame):,} genes or samples, but has {rows:,}.")
    return frame_text(frame.reset_index(drop=True), source).columns
