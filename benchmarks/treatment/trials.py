"""Simulated trials in real cohorts, and the treatment's tests without the rest of a search."""

from functools import cache

from benchmarks.programs.outcomes import breast_cohort, draw_outcome, real_program
from benchmarks.programs.scanning import structure_of
from cams_core.cohort import Cohort
from cams_core.flat import flattened
from cams_core.programs.axes import standardised
from cams_core.programs.scan import cohort_model
from cams_core.settings import SearchSettings
from cams_core.stages import run_stages
from cams_core.treatment.stages import TreatmentSearch
from cams_core.treatment.trial import with_covariates


@cache
def structure(name, patients):
    return structure_of(breast_cohort(name, patients)[0])


def prognosis(cohort, random):
    """A risk with a standard deviation of 1: two real programs, and a real group's own level."""
    values, sides = breast_cohort(*cohort)
    risk = real_program(values, random) + real_program(values, random) / 2
    return standardised((risk + sides[random.integers(len(sides))])[None])[0]


def simulate(kind, risk, benefit, random, share=0.5):
    """`benefit` is each patient's log ratio under the treatment, which a `share` of them get."""
    treated = random.permutation(len(risk)) < share * len(risk)
    return draw_outcome(kind, risk + benefit * treated, random), treated


def analyse(found, outcome, treated):
    """`found` is the cohort's programs and splits."""
    cohort = Cohort(found.components, with_covariates(outcome, treated))
    search = TreatmentSearch(cohort, outcome, treated.astype(int), SearchSettings(), 0)
    earlier = {"programs": found, "cohort-model": cohort_model(found, cohort.outcome)}
    earlier = {name: flattened(part) for name, part in earlier.items()}
    return search.findings(run_stages(search.stages, 1, earlier=earlier))
