"""Arrays and data frames, read by the same steps as files."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cams.reading import limits
from cams.reading.account import Account
from cams.reading.assembly.assemble import assemble
from cams.reading.assembly.swapped import check_not_swapped
from cams.reading.dataset import Dataset
from cams.reading.formats.data_frame import frame_numbers, frame_text, is_positional
from cams.reading.formats.long_table import widened
from cams.reading.options import DEFAULTS, ReadOptions
from cams.reading.tables import NumberTable, TextTable, texts
from cams.wording import quoted, unknown
from cams_core.errors import InputError

SOURCE = "the expression data"


def dataset_from_frames(
    expression: Any, clinical: Any = None, options: ReadOptions = DEFAULTS
) -> Dataset:
    """A dataset from data in memory, which is left unchanged.

    Labelled inputs are joined by id. They are taken in order only if one side has no ids.

    Args:
        expression: An array or a data frame, by default genes by samples, or an AnnData.
        clinical: A data frame, a series, or a mapping from column names to series, lists or
            arrays. A series without a name becomes the column "outcome".
    """
    account = Account()
    table, tables = _expression(expression, options, account), _clinical(clinical)
    check_not_swapped(table, tables, options)
    return assemble(table, tables, None, options, account)


def _as_pandas(data: Any) -> Any:
    """Polars and Arrow tables convert themselves."""
    return data.to_pandas() if hasattr(type(data), "to_pandas") else data


def _expression(data: Any, options: ReadOptions, account: Account) -> NumberTable:
    data = _as_pandas(data)
    if isinstance(data, pd.DataFrame):
        return widened(frame_numbers(data, SOURCE, options, account), options, account)
    if not hasattr(data, "obs_names"):
        values = _values(data)
        rows, columns = ([str(place) for place in range(size)] for size in values.shape)
        return NumberTable(
            SOURCE, "array", values, rows, columns, named_rows=False, named_columns=False
        )
    if options.layer is not None and options.layer not in data.layers:
        raise unknown("layer", options.layer, SOURCE, filter(None, data.layers))
    return NumberTable(
        SOURCE,
        "AnnData",
        _values(data.X if options.layer is None else data.layers[options.layer]),
        [name or "" for name in texts(data.obs_names)],
        [name or "" for name in texts(data.var_names)],
        row_labels=frame_text(data.obs.reset_index(drop=True), SOURCE).columns,
        column_labels=frame_text(data.var.reset_index(drop=True), SOURCE).columns,
        orientation="samples_in_rows",
    )


def _values(data: Any) -> Any:
    try:
        shape = np.shape(data)
        if len(shape) == 2 and all(shape):
            limits.check_table_shape(SOURCE, *shape)
            dense = data.toarray() if hasattr(data, "toarray") else data
            with np.errstate(over="ignore"):
                return np.ma.filled(np.ma.array(dense, np.float32, copy=True, order="C"), np.nan)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"The expression data must be a matrix of numbers: {error}.") from None
    found = f"has shape {shape}" if shape else f"is a {type(data).__name__}"
    raise InputError(
        f"The expression data must be a matrix of genes by samples, but it {found}. "
        "To read a file, use read_dataset."
    )


def _clinical(data: Any) -> list[TextTable]:
    data = _as_pandas(data)
    if data is None:
        return []
    if isinstance(data, pd.DataFrame):
        table = frame_text(data, "the clinical table")
        table.ids = "either" if is_positional(data.index) else "column"
        return [table] if table.columns else []
    if not isinstance(data, Mapping) or all(map(pd.api.types.is_scalar, data.values())):
        name = getattr(data, "name", None)
        data = {name if isinstance(name, str) else "outcome": data} if len(data) else {}
    tables, unlabelled = [], {}
    for name, values in data.items():
        if not isinstance(values, Mapping) and np.ndim(values) != 1:
            raise InputError(f"The clinical column {quoted(name)} must be one value per sample.")
        series = pd.Series(values)
        if is_positional(series.index):
            unlabelled[name] = series
        else:
            tables.append(frame_text(series.to_frame(name), f"the series {quoted(name)}"))
    if len(lengths := {len(series) for series in unlabelled.values()}) > 1:
        raise InputError(f"The clinical columns differ in length: {sorted(lengths)}.")
    return tables + (_clinical(pd.DataFrame(unlabelled)) if unlabelled else [])
