"""Two small cohorts in which ten genes shorten survival, and a model of the first."""

import numpy as np
import pandas as pd

import cams

GENES = 240
BARE = {"permutations": 19, "max_subtypes": 2, "n01_permutations": 2, "proposers": ["trees"]}


def cohort(seed, patients=90):
    random = np.random.default_rng(seed)
    risk = random.normal(size=patients)
    values = np.linspace(4, 12, GENES)[:, None] + random.normal(0, 0.6, (GENES, patients))
    values[100:110] += 0.8 * risk
    death = random.exponential(30 * np.exp(-1.3 * risk))
    end = random.uniform(20, 90, patients)
    samples = pd.Index([f"C{seed}P{number}" for number in range(patients)], name="sample")
    clinical = {
        "status": (death < end).astype(int),
        "months": (np.minimum(death, end) + 0.1).round(1),
        "age": random.integers(40, 80, patients),
        "stage": random.choice(["I", "II", "III"], patients),
        "site": random.choice(["north", "south"], patients),
    }
    genes = [f"G{number}" for number in range(GENES)]
    return pd.DataFrame(values.round(3), genes, samples), pd.DataFrame(clinical, samples)


def search(expression, clinical=None, **choice):
    settings = BARE | {"shuffles": 1, "follow_up": False, "threads": 1}
    chosen = {"outcome": "status", "time": "months"} | choice
    return cams.find_subtypes(expression, clinical=clinical, **settings, **chosen)


def model_of(expression, clinical=None, **choice):
    return search(expression, clinical, **choice).model("cohort")


def risks(model, expression, **options):
    return cams.predict(model, expression, **options)["risk"].to_numpy(float)
