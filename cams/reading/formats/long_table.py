"""Long tables, with a row for each pair of a sample and a gene, as Olink and qPCR export them."""

import numpy as np
import pandas as pd

from cams.reading import limits
from cams.reading.account import Account
from cams.reading.cells import float32_text, plain
from cams.reading.dataset import Scale
from cams.reading.options import ReadOptions, option
from cams.reading.tables import Column, NumberTable
from cams.reading.vocabulary import (
    CYCLES,
    DELTA_CYCLES,
    GENE_IDS,
    PATIENT_IDS,
    SAMPLE_IDS,
    SYMBOLS,
    TARGETS,
)
from cams.wording import counted, listing, quoted, unknown
from cams_core.arrays import Ints
from cams_core.errors import InputError

# In order of preference. One Olink assay may be on several panels, each time with its own id.
GENES = ("olinkid", *GENE_IDS, *SYMBOLS, *TARGETS)
SAMPLES = (*SAMPLE_IDS, *PATIENT_IDS)
VALUES = ("npx", *CYCLES, *DELTA_CYCLES, "count", "counts", "expression", "value", "tpm", "fpkm")
SCALES: dict[str, Scale] = {
    "npx": "log",
    **dict.fromkeys(CYCLES, "ct"),
    **dict.fromkeys(DELTA_CYCLES, "delta_ct"),
}
# With one of these columns, rows for the same pair are technical replicates.
POSITIONS = ("well", "wellposition", "wellid", "pos", "plateid")
# By column, the words with which instruments mark rows that are no measurement of a sample.
CONTROLS = {
    "sampletype": ("control", "samplecontrol", "negativecontrol", "platecontrol"),
    "assaytype": ("extctrl", "incctrl", "ampctrl", "detctrl"),
    "task": ("ntc", "standard"),
    "content": ("ntc", "nrt", "std", "negctrl", "posctrl"),
    "omit": ("true",),
}
MOST_COLUMNS = 40


def widened(table: NumberTable, options: ReadOptions, account: Account) -> NumberTable:
    """The table with a row for each gene if it was long, and otherwise as it is."""
    if len(table.column_ids) > MOST_COLUMNS or not table.row_labels or table.orientation:
        return table
    text: dict[str, Column] = {table.corner: list(table.row_ids), **table.row_labels}
    if (keys := _keys(text, table, options)) is None:
        return table
    gene, sample = keys
    value = _value_column(table, options)
    rows = _measured(text, gene, sample, account)
    genes, gene_ids = pd.factorize(np.array(text[gene], object)[rows])
    samples, sample_ids = pd.factorize(np.array(text[sample], object)[rows])
    limits.check_shape(table.source, len(gene_ids), len(sample_ids))
    cells = genes * len(sample_ids) + samples
    by_cell = pd.Series(table.values[rows, table.column_ids.index(value)]).groupby(cells)
    if repeats := len(cells) - by_cell.ngroups:
        if not any(plain(name) in POSITIONS for name in (*text, *table.column_ids)):
            row = rows[pd.Index(cells).duplicated().argmax()]
            raise InputError(
                f"{table.source} is a long table with several rows for {quoted(text[gene][row])} "
                f"in {quoted(text[sample][row])}. Give each sample and each gene its own id, or "
                "average the rows if they are technical replicates."
            )
        account.note(f"Replicate wells were averaged: {counted(repeats, 'row')} fewer.")
    values = np.full((len(gene_ids), len(sample_ids)), np.nan, np.float32)
    means = by_cell.mean()
    values.flat[means.index.to_numpy()] = means.to_numpy()
    account.note(
        f"The table is long: {quoted(value)} was read for each {quoted(gene)} and {quoted(sample)}."
    )
    gene_labels: dict[str, Column] = {name: [None] * len(values) for name in options.ignore_columns}
    sample_labels: dict[str, Column] = {}
    others = {name: np.array(cells, object) for name, cells in text.items() if name not in keys}
    others |= {n: table.values[:, i] for i, n in enumerate(table.column_ids) if n != value}
    for name, column in others.items():
        if (own := _per_group(column[rows], samples)) is not None:
            sample_labels[name] = own
        elif (own := _per_group(column[rows], genes)) is not None:
            gene_labels["symbol" if plain(name) == "assay" else name] = own
    return NumberTable(
        table.source,
        "long table",
        values,
        list(gene_ids),
        list(sample_ids),
        gene,
        gene_labels,
        sample_labels,
        orientation="genes_in_rows" if {plain(gene), plain(sample)} & {*GENES, *SAMPLES} else None,
        scale=SCALES.get(plain(value)),
    )


def _keys(
    text: dict[str, Column], table: NumberTable, options: ReadOptions
) -> tuple[str, str] | None:
    """The columns of genes and of samples, if their pairs make up the rows."""
    rows = len(table.values)
    if len(table.column_ids) > 1 and not (
        options.layer in table.column_ids or any(plain(n) in VALUES for n in table.column_ids)
    ):
        # Several columns of numbers are samples, unless other columns name samples and genes.
        keys = set(map(plain, text))
        if keys.isdisjoint(SAMPLE_IDS) or keys.isdisjoint((*GENE_IDS, *SYMBOLS)):
            return None
    sizes = {name: len(set(filter(None, cells))) for name, cells in text.items()}
    repeated = [name for name, size in sizes.items() if 1 < size <= 0.75 * rows]

    def named(known: tuple[str, ...]) -> list[str]:
        return [name for key in known for name in repeated if plain(name) == key][:1]

    genes = [options.gene_column] if options.gene_column in repeated else named(GENES)
    samples = named(SAMPLES)
    if not (genes and samples) and len(table.column_ids) > 1:
        return None
    for gene in genes or repeated:
        for sample in samples or repeated:
            pairs = len(set(zip(text[gene], text[sample], strict=True)))
            # A gene's symbol or class repeats too, but does not cross with its id.
            crossed = pairs >= 1.5 * max(sizes[gene], sizes[sample])
            if crossed and ((genes and samples) or pairs == rows):
                return gene, sample
    return None


def _value_column(table: NumberTable, options: ReadOptions) -> str:
    names = table.column_ids
    if options.layer is not None and options.layer not in names:
        raise unknown("numeric column", options.layer, table.source, names)
    known = [name for key in VALUES for name in names if plain(name) == key]
    if options.layer is None and not known and len(names) > 1:
        raise InputError(
            f"{table.source} is a long table. Which column holds the expression: "
            f"{listing(names, 20)}? Name it with {option('layer')}."
        )
    return options.layer or (known or names)[0]


def _measured(text: dict[str, Column], gene: str, sample: str, account: Account) -> Ints:
    """The rows other than empty wells and the instrument's controls."""
    kept = np.array([bool(a and b) for a, b in zip(text[gene], text[sample], strict=True)])
    if not kept.all():
        account.note(f"{counted(int((~kept).sum()), 'row')} named no sample or no gene.")
    for name, cells in text.items():
        kinds = ("ntc",) if name == sample else CONTROLS.get(plain(name), ())
        marks = {cell for cell in set(cells) if cell and plain(cell) in kinds} if kinds else set()
        # A study's own "control" group is no control of the instrument.
        if plain(name) == "sampletype" and "SAMPLE" not in cells:
            continue
        if marks:
            kept &= [cell not in marks for cell in cells]
            account.note(f"Left out the rows whose {quoted(name)} is {listing(sorted(marks))}.")
    return np.flatnonzero(kept)


def _per_group(column: np.ndarray, groups: Ints) -> Column | None:
    """The value of each group, if the column has but one in each."""
    codes = pd.factorize(column)[0]
    first = np.unique(groups, return_index=True)[1]
    if (codes != codes[first][groups]).any():
        return None
    return list(column[first]) if column.dtype == object else float32_text(column[first])
