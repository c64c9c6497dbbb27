"""One result of each kind and verdict, each made once for all the tests that draw it."""

from dataclasses import replace
from functools import cache

import cams
from cams.reading.frames import dataset_from_frames
from tests.report.cohorts import QUICK, cohort, experiment, gene_sets

SHORT_CHAINS = {"chains": 2, "burn_in": 20, "sweeps": 60, "extensions": 0, "draws": 40}


def _search(data, outcome="relapse", **parameters):
    return cams.find_subtypes(data[0], outcome, clinical=data[1], **QUICK | parameters)


@cache
def specific():
    dataset = replace(dataset_from_frames(*cohort()), gene_sets=gene_sets())
    parameters = {"time": "months", "outcome_type": "binary", "seed": 7}
    return cams.find_subtypes(dataset, "relapse", **QUICK | parameters)


@cache
def nothing():
    return _search(cohort(inside=0))


@cache
def cohort_wide():
    return _search(cohort(inside=0, everywhere=2), time="months", covariates="age", strata="batch")


@cache
def continuous_panel():
    return _search(cohort(genes=60), "response", follow_up=False)


@cache
def no_candidates():
    parameters = {"proposers": ["trees"], "min_patients": 40, "time": "months", "horizon": 15}
    return _search(cohort(inside=0, genes=60), **parameters)


@cache
def validation():
    expression, clinical = cohort(seed=1)
    return cams.validate(specific(), expression, clinical=clinical)


@cache
def whole_cohort_validation():
    expression, clinical = cohort(seed=1, inside=0, everywhere=2)
    return cams.validate(cohort_wide(), expression, clinical=clinical, subtype="cohort")


@cache
def one_patient():
    return cams.validate(specific(), cohort(seed=1)[0].iloc[:, :1])


def _differential(data, **parameters):
    return cams.differential_expression(*data, treatment="treatment", **SHORT_CHAINS | parameters)


@cache
def time_course():
    return _differential(experiment(), time="time")


@cache
def no_difference():
    return _differential(experiment(effect=0))


@cache
def modules():
    return cams.subtype_modules(specific(), 1, **SHORT_CHAINS)


EVERY_RESULT = [
    specific,
    nothing,
    cohort_wide,
    continuous_panel,
    no_candidates,
    validation,
    whole_cohort_validation,
    one_patient,
    time_course,
    no_difference,
    modules,
]
