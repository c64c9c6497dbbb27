"""Long experiments that keep each finished run, so that they can be stopped and continued."""

import argparse
import json
from pathlib import Path

import pandas as pd

from cams_core.stages import one_blas_thread


def arguments(description, runs, parts):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("record", type=Path, help="A file of the finished runs, a line each.")
    parser.add_argument("--runs", type=int, default=runs)
    parser.add_argument("--only", nargs="*", choices=list(parts), default=list(parts))
    return parser.parse_args()


def recorded(record, keys, run):
    """Call `run(**key)` for each key that the record lacks, and return the whole record."""
    record.touch()
    done = [json.loads(line)["key"] for line in record.read_text().splitlines()]
    with one_blas_thread():
        for key in keys:
            if key not in done:
                line = json.dumps({"key": key, "result": run(**key)}, default=lambda x: x.item())
                with record.open("a") as file:
                    print(line, file=file)
    rows = map(json.loads, record.read_text().splitlines())
    return pd.DataFrame([row["key"] | row["result"] for row in rows])
