"""Time and memory of `read_dataset` against table libraries that only parse the same file.

    python -m benchmarks.reading.speed [--genes 60000] [--samples 1000] [--kinds log gaps counts]

The Parquet file is wide, with a column for each gene. Each reading has a fresh process. Times
leave out imports on both sides; memory is the peak of the whole process.
"""

import argparse
import gzip
import resource
import shutil
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

KINDS = ("log", "gaps", "counts", "gzip", "parquet")
PEERS = ("polars float32", "polars", "pyarrow float32")


def write_cohort(folder: Path, kind: str, genes: int, samples: int) -> None:
    import polars as pl

    random = np.random.default_rng(0)
    values = random.standard_normal((genes, samples), np.float32)
    values += random.normal(6, 3, (genes, 1)).astype(np.float32)
    if kind == "gaps":
        values[random.random(values.shape, np.float32) < 0.01] = np.nan
    names = [f"P{sample:04}" for sample in range(samples)]
    outcome = {"sample": names, "relapse": random.integers(0, 2, samples)}
    pl.DataFrame(outcome).write_csv(folder / "clinical.csv")
    if kind == "parquet":
        wide = pl.DataFrame(values, [f"G{gene}" for gene in range(genes)], orient="col")
        wide.insert_column(0, pl.Series("sample", names)).write_parquet(folder / "expression")
        return
    frame = pl.DataFrame(np.exp2(values).astype(np.int32) if kind == "counts" else values, names)
    frame = frame.fill_nan(None).insert_column(
        0, pl.Series("gene", map("G{}".format, range(genes)))
    )
    path = folder / "expression"
    frame.write_csv(path, separator="\t", float_precision=4, null_value="NA")
    if kind == "gzip":
        with path.open("rb") as plain, gzip.open(folder / "packed", "wb", 1) as packed:
            shutil.copyfileobj(plain, packed)
        (folder / "packed").replace(path)


def measure(reader: str, folder: Path, kind: str, samples: int) -> tuple[float, float]:
    """Seconds, and the peak of resident memory in bytes."""
    path, names = folder / "expression", [f"P{sample:04}" for sample in range(samples)]
    if reader == "pyarrow float32":
        import pyarrow as pa
        from pyarrow import csv, parquet

        start = time.perf_counter()
        if kind == "parquet":
            parquet.ParquetFile(path).read()
        else:
            csv.read_csv(
                pa.input_stream(path, compression="gzip" if kind == "gzip" else None),
                csv.ReadOptions(block_size=2**24),
                csv.ParseOptions(delimiter="\t"),
                csv.ConvertOptions(column_types=dict.fromkeys(names, pa.float32())),
            )
    else:
        import polars as pl

        from cams.reading.read import read_dataset

        start = time.perf_counter()
        if reader == "cams":
            read_dataset(path, folder / "clinical.csv")
        elif kind == "parquet":
            pl.read_parquet(path)
        else:
            schema = {"gene": pl.String(), **dict.fromkeys(names, pl.Float32())}
            missing = "NA" if kind == "gaps" else None
            given = schema if reader == "polars float32" else None
            pl.read_csv(path, separator="\t", schema=given, null_values=missing)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=60_000)
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    matrix_bytes = 4 * given.genes * given.samples
    print("| File | CAMS, s | Fastest peer, s | Ratio | Memory / matrix | Peer's |")
    print("|---|---|---|---|---|---|")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for kind in given.kinds:
            runs: dict[str, list[tuple[float, float]]] = {n: [] for n in ("cams", *given.peers)}
            with tempfile.TemporaryDirectory() as name:
                folder = Path(name)
                fresh.submit(write_cohort, folder, kind, given.genes, given.samples).result()
                for reader in list(runs) * given.repeats:
                    run = fresh.submit(measure, reader, folder, kind, given.samples)
                    runs[reader].append(run.result())
            seconds = {name: statistics.median(s for s, _ in own) for name, own in runs.items()}
            memory = {name: max(m for _, m in own) / matrix_bytes for name, own in runs.items()}
            peer = min(given.peers, key=seconds.__getitem__)
            print(
                f"| {kind} | {seconds['cams']:.2f} | {seconds[peer]:.2f} ({peer}) | "
                f"{seconds['cams'] / seconds[peer]:.2f} | "
                f"{memory['cams']:.1f} | {memory[peer]:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
