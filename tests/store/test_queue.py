"""The job state machine on both databases, stepped by hand."""

import gc
import weakref
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from cams_core.stages import Stopped
from cams_store.commits import Saved, commit_shard
from cams_store.deletion import delete_job
from cams_store.leases import claim, end_delays, expire_leases, renew
from cams_store.lifecycle import SOLO, cancel_job, restart_jobs, start_waiting_jobs
from cams_store.projects import DEFAULT_PROJECT, create_project
from cams_store.tables import jobs, new_id, shards
from cams_store.trash import empty_trash
from cams_worker.runner import Runner
from cams_worker.steps import Steps
from tests.service.cohorts import undisturbed
from tests.service.stepping import add_dataset, add_toy, row, stored_digests, work


@pytest.fixture
def ready(store, small_cohort):
    """The id of a dataset that has been read."""
    dataset_id = add_dataset(store, small_cohort)
    work(store)
    return dataset_id


def let_time_pass(store):
    store.database.execute(shards.update().values(due_at=0))
    expire_leases(store)
    end_delays(store)


def start(store, dataset_id, *project, **parameters):
    """A planned job, whose first shards are ready."""
    job_id = add_toy(store, dataset_id, *project, **parameters)
    assert work(store, 1)[0].job_id == job_id
    return job_id


@pytest.mark.parametrize("stages", [[], [0], [3, 0, 0, 2]])
def test_stages_of_any_shape_give_the_local_result(store, small_cohort, stages):
    parameters = {"shards": stages, "numbers": 10_000}
    job_id = add_toy(store, add_dataset(store, small_cohort), **parameters)
    assert row(store, job_id).waits_for == "dataset"
    work(store)
    assert stored_digests(store, job_id) == undisturbed(small_cohort, parameters)
    empty_trash(store)
    assert store.database.rows(shards.select()) == []
    assert all("/result-" in key for key in store.blobs.keys(f"jobs/{job_id}"))


def test_racing_workers_run_each_step_once(store, ready, small_cohort):
    job_id = start(store, ready, shards=[120])
    with ThreadPoolExecutor(4) as pool:
        leases = [lease for done in pool.map(work, [store] * 4) for lease in done]
    steps = sorted((lease.stage, lease.number) for lease in leases)
    assert steps == [(0, number) for number in range(SOLO, 120)] + [(1, SOLO)]
    assert stored_digests(store, job_id) == undisturbed(small_cohort, {"shards": [120]})


def test_a_result_counts_only_while_its_lease_holds(store, ready, small_cohort):
    job_id = start(store, ready, shards=[2])
    frozen = claim(store)
    expire_leases(store)
    assert renew(store, frozen)
    let_time_pass(store)
    assert not renew(store, frozen)
    successor = claim(store)
    assert successor.number == frozen.number

    store.database.write(commit_shard, frozen, Saved(b"too late"))
    assert row(store, job_id).shards_done == 0
    Steps(store).run(successor)
    # The same lease again, as when the answer to a commit was lost.
    store.database.write(commit_shard, successor, Saved(b"twice"))
    assert row(store, job_id).shards_done == 1
    work(store)
    assert stored_digests(store, job_id) == undisturbed(small_cohort, {"shards": [2]})


def test_a_late_writer_neither_replaces_results_nor_leaves_blobs(store, ready):
    job_id = start(store, ready, shards=[])
    late, steps = claim(store), Steps(store)
    let_time_pass(store)
    work(store)
    kept = store.blobs.keys(f"jobs/{job_id}")
    steps.run(late)
    empty_trash(store)
    assert store.blobs.keys(f"jobs/{job_id}") == kept != []


def test_a_job_deleted_under_a_worker_leaves_no_blobs(store, ready):
    job_id = start(store, ready, shards=[2], numbers=10_000)
    steps = Steps(store)
    steps.run(claim(store))
    lease = claim(store)
    delete_job(store, DEFAULT_PROJECT, job_id, with_jobs=False)
    steps.run(lease)
    empty_trash(store)
    assert store.blobs.keys(f"jobs/{job_id}") == []


def test_a_shard_that_keeps_losing_its_worker_fails_its_job(store, ready):
    job_id = start(store, ready, shards=[1])
    for _ in range(store.settings.attempts):
        assert row(store, job_id).state == "running"
        claim(store)
        let_time_pass(store)
    assert row(store, job_id).state == "failed"
    assert row(store, job_id).error.startswith("Shard 0 of the stage 'Round 0' failed 5 times.")


def test_cancelling_stops_a_merge_that_is_under_way(store, ready):
    job_id = start(store, ready, shards=[1])
    work(store, 1)
    merge = claim(store)
    store.database.write(cancel_job, DEFAULT_PROJECT, job_id)
    assert not renew(store, merge)
    with pytest.raises(Stopped):
        Steps(store).run(merge)
    assert row(store, job_id).state == "cancelled"


def test_a_broken_store_delays_a_job_but_never_fails_it(store, ready, small_cohort):
    parameters = {"shards": [3], "numbers": 10_000}
    job_id = start(store, ready, **parameters)
    obstacle = store.blobs.root / "jobs" / job_id
    obstacle.write_text("A file where the job's folder belongs.")
    for _ in range(2 * store.settings.attempts):
        Runner(store).work()
        assert row(store, job_id).waits_for == "storage"
        assert claim(store) is None
        let_time_pass(store)
    obstacle.unlink()
    work(store)
    assert stored_digests(store, job_id) == undisturbed(small_cohort, parameters)


def test_a_small_job_does_not_wait_for_a_huge_one(store, ready):
    huge = start(store, ready, shards=[2000])
    work(store, 20)
    small = add_toy(store, ready, shards=[3, 3])
    order = [lease.job_id for lease in work(store, 20)]
    assert order[:2] == [small, small]
    assert huge in order
    assert row(store, small).state == "succeeded"


def test_many_jobs_of_one_project_do_not_crowd_out_another(store, ready, small_cohort):
    other = store.database.write(create_project, new_id(), "other", {}).id
    its_dataset = add_dataset(store, small_cohort, other)
    work(store)
    for _ in range(10):
        start(store, ready, shards=[100])
    its_job = start(store, its_dataset, other, shards=[100])
    served = Counter(lease.job_id for lease in work(store, 90))
    assert len(served) == 4  # The crowd's jobs run three at a time.
    assert served[its_job] >= 30


def test_a_much_smaller_job_passes_the_projects_waiting_ones(store, ready):
    large = [start(store, ready, shards=[100], wait=1) for _ in range(4)]
    small = start(store, ready, shards=[2], wait=1)
    states = [row(store, job_id).state for job_id in [*large, small]]
    assert states == ["running", "running", "running", "queued", "running"]
    store.database.write(cancel_job, DEFAULT_PROJECT, large[0])
    start_waiting_jobs(store)
    assert row(store, large[3]).state == "running"


def test_another_releases_job_waits_until_it_is_restarted(store, ready, small_cohort):
    job_id = start(store, ready)
    work(store, 2)
    store.database.execute(jobs.update().values(version="0.0.1"))
    store.database.execute(shards.update().values(version="0.0.1"))
    assert claim(store) is None
    assert store.database.write(restart_jobs) == 1
    start_waiting_jobs(store)
    work(store)
    assert stored_digests(store, job_id) == undisturbed(small_cohort, {})


def test_a_cancelled_jobs_plan_is_freed_without_waiting_for_python(store, ready):
    job_id, steps = add_toy(store, ready), Steps(store)
    steps.run(claim(store))
    plan = weakref.ref(steps._opened(job_id).plan)
    store.database.write(cancel_job, DEFAULT_PROJECT, job_id)
    gc.disable()
    try:
        steps.forget_ended()
    finally:
        gc.enable()
    assert plan() is None
