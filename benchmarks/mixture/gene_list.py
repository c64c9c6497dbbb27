"""From file to table without clusters, against limma, on Golub's 3,051 genes by 38 samples.

The data come from the R package multtest. Times are the medians of CPU seconds.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import pandas as pd

import cams
from cams_cli import app

REPEATS = 7


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def command_seconds(*words):
    start = sum(os.times()[2:4])
    subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True)
    return sum(os.times()[2:4]) - start


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        values, design, theirs = (Path(name, f"{file}.tsv") for file in ("golub", "design", "top"))
        script = Path(__file__).with_suffix(".R")
        limma = float(subprocess.check_output(["Rscript", script, name, str(REPEATS)]))

        def table():
            dataset = cams.read_dataset(values, design, keep_samples="all", keep_controls=True)
            return cams.differential_expression(dataset, treatment="leukemia", clusters=False).genes

        called = set(table().query("called")["gene"])
        same = called == set(pd.read_table(theirs).query("`adj.P.Val` <= 0.05").index)
        ours = statistics.median(cpu_seconds(table) for _ in range(REPEATS))
        print(f"Library {ours:.3f}, limma {limma:.3f}: a ratio of {ours / limma:.2f}.")
        print(f"{len(called):,} genes are called, {'' if same else 'not '}the same as by limma.")
        words = ["de", values, "--design", design, "--treatment", "leukemia", "--no-clusters"]
        words = [*map(str, words), "--out", str(Path(name, "out"))]
        whole = command_seconds("-m", "cams", *words)
        with redirect_stdout(None):
            warm = min(cpu_seconds(lambda: app(words, standalone_mode=False)) for _ in range(2))
        print(f"The command, with its report, {whole:.2f}; without its start-up {warm:.2f}.")
