"""Five breast cohorts on five platforms, pooled: the named hypotheses, and the blind search."""

import cams
from cams.reading.read import read_dataset
from tests.needs import shared_data
from tests.public import cohort_files

COHORTS = [f"breast_{name}" for name in ("nki295", "gse1992", "gse4335", "gse3143", "scanb400")]
QUICK = {"permutations": 199, "follow_up": False}


def pooled():
    return read_dataset(*zip(*map(cohort_files, COHORTS), strict=True))


if __name__ == "__main__":
    dataset = pooled()
    named = {"groups": "er", "signatures": shared_data("cohorts/breast_signatures.gmt")}
    for given in (named | {"proposers": [], "programs": False}, {"proposers": ["splits"]}):
        result = cams.find_subtypes(dataset, "event", time="time", **QUICK, **given)
        print(*result.account(), result.preview(), sep="\n")
