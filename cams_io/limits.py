"""The largest input that is read. Each is far above a cohort of 60,000 genes by 2,000 samples."""

MAX_FILE_BYTES = 4 * 2**30
MAX_DECOMPRESSED_BYTES = 8 * 2**30
MAX_GENES = 1_000_000
MAX_SAMPLES = 20_000
MAX_CELLS = 500_000_000
