"""Small inputs, and the shortest run, for tests of what does not depend on the chains."""

import pandas as pd

import cams
from cams_core.mixture.simulate import simulate_bemma_study

QUICK = {"chains": 2, "burn_in": 10, "sweeps": 40, "extensions": 0, "draws": 20}


def frames(**options):
    experiment = simulate_bemma_study(10, genes=80, **options)
    values = pd.DataFrame(experiment.values).add_prefix("s").add_prefix("g", axis=0).round(3)
    design = {"treatment": experiment.treatments, "time": experiment.times}
    return values.rename_axis("gene"), pd.DataFrame(design, values.columns).rename_axis("sample")


def files(folder):
    paths = folder / "values.tsv", folder / "design.tsv"
    values, design = frames()
    values.rename({"g0": "a/b c"}).to_csv(paths[0], sep="\t")
    design[::-1].to_csv(paths[1], sep="\t")
    return paths


def quick(values, design, **parameters):
    defaults = QUICK | {"treatment": "treatment", "time": "time", "scale": "log", "threads": 1}
    return cams.differential_expression(values, design, **defaults | parameters)
