"""Arrays and data frames, read as files are."""

from typing import Any

import numpy as np
import pandas as pd

from cams_io.cells import as_text, cleaned
from cams_io.dataset import Dataset, Reading
from cams_io.options import DEFAULTS, ReadOptions


def dataset_from_frames(
    expression: Any, clinical: Any = None, options: ReadOptions = DEFAULTS
) -> Dataset:
    """A dataset from genes by samples in memory."""
    frame = pd.DataFrame(expression)
    table = pd.DataFrame(clinical)
    if not isinstance(table.index, pd.RangeIndex):
        table = table.reindex(frame.columns)
    values = np.ascontiguousarray(frame, dtype=np.float32)
    return Dataset(
        values,
        [str(gene) for gene in frame.index],
        [str(sample) for sample in frame.columns],
        None,
        {str(name): [cleaned(as_text(cell)) for cell in table[name]] for name in table},
        Reading(genes=len(frame), samples=frame.shape[1], missing=int(np.isnan(values).sum())),
    )
