"""The largest input that is read. Each is far above a cohort of 60,000 genes by 2,000 samples."""

from cams_core.errors import InputError

MAX_FILE_BYTES = 4 * 2**30
MAX_DECOMPRESSED_BYTES = 8 * 2**30
MAX_GENES = 2_000_000
MAX_SAMPLES = 20_000
MAX_CELLS = 500_000_000
MAX_LINE_BYTES = 64 * 2**20
MAX_ARCHIVE_FILES = 100_000
MAX_ARCHIVE_DEPTH = 3

# Clinical, annotation and gene-set files and workbooks are held whole, cell by cell.
MAX_TABLE_BYTES = 256 * 2**20
MAX_TABLE_CELLS = 20_000_000
MAX_SHEET_CELLS = 150_000_000


def too_large(source: str, limit: int, what: str, advice: str = "") -> InputError:
    """The refusal of a file that has more than `limit` of `what`."""
    amount = f"{limit:,} {what}"
    if what.startswith("bytes") and limit >= 2**20:
        size = f"{limit / 2**30:g} GiB" if limit >= 2**30 else f"{limit / 2**20:g} MiB"
        amount = size + what.removeprefix("bytes")
    return InputError(f"{source} has more than {amount}, which is the limit. {advice}".strip())


def check_table_shape(source: str, rows: int, columns: int) -> None:
    """Refuse a table that is past the limits whichever way round it is."""
    if max(rows, columns) > MAX_GENES:
        raise too_large(source, MAX_GENES, "rows" if rows > columns else "columns")
    if min(rows, columns) > MAX_SAMPLES:
        raise too_large(source, MAX_SAMPLES, "samples")
    if rows * columns > MAX_CELLS:
        raise too_large(source, MAX_CELLS, "values")


def check_shape(source: str, genes: int, samples: int) -> None:
    if samples > MAX_SAMPLES:
        raise too_large(source, MAX_SAMPLES, "samples")
    if genes > MAX_GENES:
        raise too_large(source, MAX_GENES, "genes")
    check_table_shape(source, genes, samples)
