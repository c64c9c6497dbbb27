"""Driving a store in this process, one step at a time."""

import json

from cams_store.leases import claim
from cams_store.projects import DEFAULT_PROJECT
from cams_store.submissions import JobRequest, submit_dataset, submit_job
from cams_store.tables import jobs
from cams_store.uploads import store_file
from cams_worker.steps import Steps


def add_dataset(store, files, project_id=DEFAULT_PROJECT):
    ids = {}
    for role, path in zip(["expression_file", "clinical_file"], files, strict=True):
        with path.open("rb") as content:
            ids[role] = [store_file(store, project_id, path.name, content).id]
    return submit_dataset(store, project_id, None, ids, {})


def add_toy(store, dataset_id, project_id=DEFAULT_PROJECT, **parameters):
    return submit_job(store, project_id, JobRequest("toy", dataset_id, parameters))


def work(store, most=10**6):
    """Run steps until none is ready, and return their leases."""
    steps, done = Steps(store), []
    while len(done) < most and (lease := claim(store)):
        steps.run(lease)
        done.append(lease)
    return done


def row(store, job_id):
    return store.database.rows(jobs.select().where(jobs.c.id == job_id))[0]


def stored_digests(store, job_id):
    folder = store.cache.folder(job_id, row(store, job_id).folder)
    return json.loads((folder / "result.json").read_text())["digests"]
