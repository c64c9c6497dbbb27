"""Small simulated studies whose names would break a careless page."""

import numpy as np
import pandas as pd

SCRIPT = "<script>alert(1)</script>"
IMAGE = '"><img src=x onerror=alert(2)>'
FORMULA = "=1+1"
ODD_COLUMN = "</script><b id=injected>a.b['c']\\"
QUICK = {"shuffles": 1, "permutations": 99, "max_subtypes": 40, "leading_families": 1}


def cohort(seed=0, genes=600, patients=80, inside=2.5, everywhere=0.0):
    """In the first 36 patients 30 genes are raised, and 20 others follow the outcome."""
    random = np.random.default_rng(seed)
    relapse = np.arange(patients) % 2
    values = random.normal(8, 1, (genes, patients))
    values[:30, :36] += 2.5
    values[0, :36] += 2
    values[30:50, :36] += inside * (relapse[:36] - 0.5)
    values[30, :36] += inside * (relapse[:36] - 0.5)
    values[30:50] += everywhere * (relapse - 0.5)
    values[1, 3] = np.nan
    samples = pd.Index([SCRIPT, FORMULA, *(f"P{n}" for n in range(2, patients))], name="sample")
    names = [f"G{n}" for n in range(genes)]
    names[:4], names[30] = [SCRIPT, FORMULA, "constructor", "bell\a"], IMAGE
    clinical = {
        "relapse": np.where(relapse, "yes", "no"),
        "months": np.where(relapse, 20, 60) * random.uniform(0.1, 1.5, patients),
        "response": relapse + random.normal(0, 0.2, patients),
        "age": random.integers(40, 80, patients),
        "batch": random.choice(["A", "B"], patients),
        ODD_COLUMN: random.choice([SCRIPT, "__proto__", "toString"], patients),
    }
    expression = pd.DataFrame(values.round(3), pd.Index(names, name="gene"), samples)
    return expression, pd.DataFrame(clinical, samples)


def gene_sets():
    return {SCRIPT: [f"G{n}" for n in range(4, 30)], "other": [f"G{n}" for n in range(25, 90)]}


def experiment(seed=0, effect=3.0, genes=80):
    """A drug that raises 12 genes after the first time, in three subjects."""
    random = np.random.default_rng(seed)
    levels = [["control", "drug"], [0, 1, 6], ["a", "b", "c"]]
    design = pd.MultiIndex.from_product(levels, names=["treatment", "time", "subject"]).to_frame()
    design.index = pd.Index([f"S{n}" for n in range(len(design))], name="sample")
    values = random.normal(8, 0.5, (genes, len(design)))
    values[:12] += effect * ((design["treatment"] == "drug") & (design["time"] > 0)).to_numpy()
    values[0] += (design["treatment"] == "drug").to_numpy() * effect
    values[-1] = 8
    names = pd.Index([SCRIPT, *(f"G{n}" for n in range(1, genes))], name="gene")
    return pd.DataFrame(values.round(3), names, design.index), design


def write(folder, names, frames):
    paths = [folder / name for name in names]
    for path, frame in zip(paths, frames, strict=True):
        frame.to_csv(path, sep="\t")
    return paths


def write_gene_sets(path):
    path.write_text("".join("\t".join([k, "", *v]) + "\n" for k, v in gene_sets().items()))
    return path
