"""A tiny search, which leaves a small cohort's compiled kernels in the cache."""

from typing import Any

import numpy as np

from cams.search.library import find_subtypes
from cams.search.result import SearchResult
from cams_core.simulate import background, plant_subtype


def rehearse() -> SearchResult:
    random = np.random.default_rng(0)
    values = background(random, 520, 60)
    cohort = plant_subtype(values, random, patients=30, identifier_genes=40, effect=3)
    few: dict[str, Any] = {"shuffles": 1, "max_subtypes": 4, "permutations": 99, "programs": False}
    return find_subtypes(cohort.expression, cohort.outcome, proposers=["modules"], threads=1, **few)


if __name__ == "__main__":
    rehearse()
