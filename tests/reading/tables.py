"""Small tables for the tests, and ways to write them."""

import numpy as np
import pandas as pd
import pytest

from cams import read_dataset
from cams.reading.columns import column_categories
from cams.reading.frames import dataset_from_frames
from cams_core.errors import InputError


def expression(genes=60, samples=8, seed=0):
    """Log-scale values with two decimals. `samples` is a count or the ids."""
    if isinstance(samples, int):
        samples = [f"AD{sample + 1}" for sample in range(samples)]
    random = np.random.default_rng(seed)
    values = random.normal(8, 2, (genes, 1)) + random.normal(0, 0.5, (genes, len(samples)))
    index = pd.Index([f"KRT{gene}" for gene in range(genes)], name="gene")
    return pd.DataFrame(values.round(2), index, samples)


def read_counts(genes=200, samples=8, seed=0):
    means = 2 ** expression(genes, samples, seed)
    return means.apply(np.random.default_rng(seed).poisson)


def write(folder, name, content):
    """Write a data frame with its index as TSV, or text or bytes as they are."""
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(sep="\t", lineterminator="\n")
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(folder, matrix, *clinical, **options):
    tables = [write(folder, f"clinical{n}.txt", table) for n, table in enumerate(clinical)]
    return read_dataset(write(folder, "expression.txt", matrix), tables, **options)


def refusal(function, *arguments, **keywords):
    with pytest.raises(InputError) as caught:
        function(*arguments, **keywords)
    return str(caught.value)


def assert_holds(dataset, frame):
    assert dataset.gene_ids == list(frame.index)
    assert dataset.sample_ids == list(frame.columns)
    np.testing.assert_array_equal(dataset.values, frame.to_numpy(np.float32))
    assert dataset.values.dtype == np.float32
    assert dataset.values.flags.c_contiguous
    assert dataset.reading.missing == frame.isna().to_numpy().sum()


def shown(dataset):
    """Each clinical column as a list of its labels, None where missing."""
    columns = {name: column_categories(dataset, name) for name in dataset.clinical}
    return {name: [[*c.levels, None][code] for code in c.codes] for name, c in columns.items()}


def dropped(dataset, reason):
    return [name for each in dataset.reading.dropped if reason in each.reason for name in each.ids]


def cohort(**columns):
    """A dataset with these clinical columns, in order."""
    samples = len(next(iter(columns.values())))
    return dataset_from_frames(expression(samples=samples), columns)
