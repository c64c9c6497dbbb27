"""A matrix and a clinical table that were given in each other's place."""

from collections.abc import Iterator
from contextlib import contextmanager

from cams.reading.cells import plain
from cams.reading.options import ReadOptions, option
from cams.reading.tables import NoNumbers, NumberTable, TextTable
from cams.reading.text.numbers import looks_numeric
from cams.reading.vocabulary import CLINICAL_NUMBERS, GENE_IDS, IDS, SYMBOLS
from cams_core.errors import InputError

FEWEST_GENES = 20


def check_not_swapped(table: NumberTable, clinical: list[TextTable], options: ReadOptions) -> None:
    """Refuse a small table of samples as the expression, beside a matrix as the clinical table."""
    described = any(plain(name) not in IDS for name in table.row_labels)
    described |= any(plain(name) in CLINICAL_NUMBERS for name in table.column_ids)
    for other in _matrices(clinical, options):
        samples, (first, *headings) = set(table.row_ids), other.columns
        across = 2 * len(samples.intersection(headings)) > min(len(samples), len(headings))
        down = len(samples.intersection(other.columns[first])) > min(len(samples), other.height) / 2
        genes, columns = other.height if across else len(headings), len(table.column_ids)
        # A clinical table may have its samples in columns too, but is not headed "gene".
        plainly = described or plain(first) in (*GENE_IDS, *SYMBOLS)
        if (across or down) and plainly and genes >= max(FEWEST_GENES, 2 * columns):
            raise _swapped(f"{table.source} looks like a clinical table", other)


@contextmanager
def telling_a_swap(clinical: list[TextTable], options: ReadOptions) -> Iterator[None]:
    """Say so if the expression cannot be read as numbers and a clinical table has nothing else."""
    try:
        yield
    except NoNumbers:
        for other in _matrices(clinical, options):
            raise _swapped("the expression table holds text", other) from None
        raise


def _matrices(clinical: list[TextTable], options: ReadOptions) -> Iterator[TextTable]:
    """The tables in which nearly all columns hold numbers, and more of them than codes would."""
    for table in clinical if options.id_column is None else ():
        columns = list(table.columns.values())[1:]
        some = [set(filter(None, cells[:30])) for cells in columns[:: max(1, len(columns) // 100)]]
        varied = sum(len(cells) > 2 and all(map(looks_numeric, cells)) for cells in some)
        if max(table.height, len(columns)) >= FEWEST_GENES and varied >= max(2, 0.7 * len(some)):
            yield table


def _swapped(finding: str, matrix: TextTable) -> InputError:
    return InputError(
        f"The two tables look swapped: {finding}, and {matrix.source} looks like an expression "
        "matrix. Give the matrix as the expression, and the other as the clinical table. If they "
        f"are in their right places, name the clinical table's ids with {option('id_column')}."
    )
