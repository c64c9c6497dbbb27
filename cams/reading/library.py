"""Reading files from a notebook or a script."""

import os
import sys
import traceback
import warnings
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from cams.keywords import with_keywords
from cams.reading import read
from cams.reading.assembly.pooling import pool_datasets
from cams.reading.dataset import Dataset, Reading, Study
from cams.reading.options import DEFAULTS, ReadOptions
from cams.wording import quoted
from cams_core.errors import validated

_PACKAGE = str(Path(__file__).parents[1]) + os.sep


class ReadingWarning(UserWarning):
    """Samples were dropped, or values became logarithms. `Dataset.reading` has the details."""


@with_keywords(ReadOptions)
def read_dataset(
    expression: read.File | Sequence[read.File],
    clinical: read.File | Sequence[read.File] | None = None,
    annotation: read.File | Sequence[read.File] | None = None,
    options: ReadOptions = DEFAULTS,
    gene_sets: read.File | None = None,
    **settings: Any,
) -> Dataset:
    """Read a cohort from the files that a portal, a pipeline, R or Excel wrote.

    Formats are told from the content. The values come back on a log scale, with one tumour per
    patient, and `reading` says what was decided and dropped on the way.

    Args:
        expression: The matrix, or one file per sample, or a folder of such files.
        clinical: Tables about the samples or the patients, which are joined by id.
        annotation: A table from probe ids to gene symbols, or one for each platform.
        options: Settles what the files leave open.
        gene_sets: A GMT file.

    Warns:
        ReadingWarning: Samples were dropped, or the values became logarithms.

    Raises:
        InputError: A file is damaged, ambiguous or too large; the message says what to do.

    Example:
        >>> dataset = read_dataset("counts.tsv.gz", "patients.xlsx")  # doctest: +SKIP
        >>> dataset.reading.notes  # doctest: +SKIP
    """
    options = validated(ReadOptions, options.model_dump() | settings)
    return warned(read.read_dataset(expression, clinical, annotation, options, gene_sets))


def pool_studies(studies: Mapping[str, Dataset], keep_samples: str = "auto") -> Dataset:
    """Datasets that were each read in their own way, as the studies of one.

    Genes are matched across platforms, and a tumour that is in two studies counts once, unless
    `keep_samples` is "all", as a designed experiment needs.

    Example:
        >>> pooled = pool_studies({"nki": nki, "scanb": scanb})  # doctest: +SKIP
    """
    return warned(pool_datasets(studies, validated(ReadOptions, {"keep_samples": keep_samples})))


def warned(dataset: Dataset) -> Dataset:
    """The dataset, after a warning at the user's own line for each change that they must know."""
    reading = dataset.reading
    changes = [dropped.sentence for dropped in reading.dropped if dropped.what == "sample"]
    parts: dict[str, Reading | Study] = {f" of {quoted(own.name)}": own for own in reading.studies}
    changes += [
        f"The values{whose} were taken as {own.scale}, and became {own.transform}."
        for whose, own in (parts or {"": reading}).items()
        if own.scale != "log"
    ]
    callers = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
    level = sum(1 for _ in takewhile(lambda file: file.startswith(_PACKAGE), callers)) + 1
    for change in changes:
        warnings.warn(change, ReadingWarning, stacklevel=level)
    return dataset
