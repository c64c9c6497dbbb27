"""The CPU time of the program stages, on 20,000 simulated genes by 1,000 patients."""

import time

import numpy as np

from cams_core.cohort import Cohort
from cams_core.outcome import Outcome
from cams_core.programs.stages import Hypotheses, ProgramSearch
from cams_core.settings import SearchSettings
from cams_core.simulate import background, plant_program
from cams_core.stages import run_stages

if __name__ == "__main__":
    random = np.random.default_rng(0)
    values = background(random, 20_000, 1000)
    for genes in np.split(random.permutation(20_000)[:2800], 35):
        values[genes] += 0.6 * random.standard_normal(1000, np.float32)
    planted, times = plant_program(values, random)
    cohort = Cohort(planted.expression, Outcome("survival", planted.outcome, times))
    search, state = ProgramSearch(cohort, SearchSettings(), Hypotheses()), {}
    genes = len(cohort.prepared.genes)
    for stage in (search.finding, *search.testing):
        start = time.process_time()
        state = run_stages([stage], 1, earlier=state)
        print(f"{stage.name}: {time.process_time() - start:.1f} s; {stage.seconds:.1f} estimated")
    found = search.structure(state)
    print(f"{len(found.programs)} programs and {len(found.splits)} splits, from {genes:,} genes")
