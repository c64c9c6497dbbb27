"""Memory limits, progress and stopping."""

import threading

import numpy as np
import pytest

from cams_core import machine, stages
from cams_core.cohort import Cohort
from cams_core.errors import InputError
from cams_core.outcome import Outcome
from cams_core.products import product
from cams_core.search import SubtypeSearch
from cams_core.settings import SearchSettings
from cams_core.stages import Stage, checkpoint, peak_bytes, run_stages, stoppable, total_seconds

GIB = 2**30


def stage(shard, count=8, **memory):
    return Stage("work", "Working", 1, lambda _: count, shard, **memory)


def search_of(genes, patients, **settings):
    """A plan looks only at the matrix's shape."""
    values = np.broadcast_to(np.float32(0), (genes, patients))
    cohort = Cohort(values, Outcome("binary", np.arange(patients) % 2.0))
    return SubtypeSearch(cohort, SearchSettings(**settings)).stages


def test_a_search_that_cannot_fit_is_refused_before_any_work(monkeypatch):
    monkeypatch.setattr(stages, "memory_limit", lambda: 4 * GIB)
    assert peak_bytes(search_of(60_000, 1000)) < 4 * GIB
    with pytest.raises(InputError, match=r"GiB of memory, and this machine allows 4\.0 GiB"):
        run_stages(search_of(60_000, 5000))


def test_fewer_threads_run_when_memory_is_short(monkeypatch):
    monkeypatch.setattr(stages, "memory_limit", lambda: 3 * GIB)
    pair, threads = threading.Barrier(2, timeout=60), set()

    def shard(state, index):
        threads.add(threading.get_ident())
        pair.wait()
        return {}

    run_stages([stage(shard, shard_memory=GIB)], threads=8)
    assert len(threads) == 2


def test_a_containers_limit_counts(monkeypatch, tmp_path):
    monkeypatch.setattr(machine, "_CONTAINER_LIMITS", [tmp_path / "limit"])
    (tmp_path / "limit").write_text("max\n")
    assert machine.memory_limit() > 1000
    (tmp_path / "limit").write_text("1000\n")
    assert machine.memory_limit() == 1000


def test_estimates_grow_no_faster_than_the_patients():
    few, many = search_of(2000, 2000), search_of(2000, 20_000)
    assert 3 < total_seconds(many) / total_seconds(few) < 11
    assert peak_bytes(many) < 10 * peak_bytes(few)


def test_an_interruption_ends_running_shards_and_starts_no_more():
    started, running = [], threading.Event()

    def shard(state, index):
        started.append(threading.current_thread())
        while index:
            running.set()
            checkpoint()
        running.wait(60)
        return {}

    def progress(share, label):
        if share:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_stages([stage(shard, 100)], threads=2, progress=progress)
    for thread in started:
        thread.join(60)
    assert len(started) <= 3
    assert not any(thread.is_alive() for thread in started)


class Counting(threading.Event):
    checkpoints = 0

    def is_set(self):
        self.checkpoints += 1
        return False


def test_a_long_product_has_checkpoints(monkeypatch):
    monkeypatch.setattr("cams_core.products._STEP", 2000)
    left, right = np.random.default_rng(0).normal(size=(10, 10)), np.eye(10, 190)
    with stoppable(stop := Counting()):
        np.testing.assert_allclose(product(left, right), left @ right)
    assert stop.checkpoints == 10


def test_the_work_between_checkpoints_does_not_grow_with_the_genes():
    def checkpoints(genes):
        random = np.random.default_rng(0)
        outcome = np.arange(320) % 2.0
        values = random.normal(size=(genes, 320)) + outcome * (np.arange(genes) < 20)[:, None]
        settings = SearchSettings(proposers=[], programs=False, permutations=99, n01_permutations=2)
        group = {"half": np.arange(320) < 160}
        state, counts = {}, {}
        for one in SubtypeSearch(
            Cohort(values, Outcome("binary", outcome)), settings, group
        ).stages:
            with stoppable(stop := Counting()):
                parts = [one.shard(state, index) for index in range(one.count(state))]
            state[one.name], counts[one.name] = one.merge(state, parts), stop.checkpoints
        return counts

    few, many = checkpoints(512), checkpoints(3072)
    for name in ("candidates", "association", "specificity", "n01"):
        assert many[name] > 2.5 * few[name] > 0
