"""Error rates where genes share noise: simulated, and in random splits of real arrays."""

import argparse

import pandas as pd

from benchmarks.mixture.tables import print_table
from tests.differential.scoring import SHORT
from tests.differential.shared_noise import REAL, SIMULATED, simulated, split

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["simulated", "null", "planted"])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--short", action="store_true", help="Two short chains, not the default.")
    options = parser.parse_args()
    seeds, chains = range(options.seeds), SHORT if options.short else {}
    if options.part == "simulated":
        runs = {name: [simulated(name, seed, **chains) for seed in seeds] for name in SIMULATED}
    else:
        runs = {
            f"{name}, {size} v {size}": [
                split(name, size, seed, options.part == "planted", **chains) for seed in seeds
            ]
            for name, (_, _, sizes) in REAL.items()
            for size in sizes
        }
    print_table({name: pd.DataFrame(rows) for name, rows in runs.items()})
