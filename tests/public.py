"""The public cohorts and time courses, each read once. docs/data.md says where they come from."""

from functools import cache

from cams.reading.options import ReadOptions
from cams.reading.read import read_dataset
from tests.needs import shared_data


def cohort_files(name):
    return [shared_data(f"cohorts/{name}_{end}") for end in ("expr.tsv.gz", "clinical.tsv")]


def timecourse_files(name):
    return [shared_data(f"timecourse/{name}_{end}") for end in ("expr.tsv.gz", "design.tsv")]


@cache
def dataset(name):
    return read_dataset(*cohort_files(name))


@cache
def timecourse(name):
    return read_dataset(*timecourse_files(name), options=ReadOptions(keep_samples="all"))
