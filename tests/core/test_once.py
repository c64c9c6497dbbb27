import pickle
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from cams_core.once import once


class Lazy:
    def __init__(self, work):
        self.work = work

    @once
    def value(self):
        return self.work()


def test_threads_share_one_computation():
    calls = []
    lazy = Lazy(lambda: (time.sleep(0.05), calls.append(1), len(calls))[-1])
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: lazy.value, range(4))) == [1] * 4


def test_instances_do_not_wait_for_each_other():
    both_inside = Barrier(2, timeout=10)
    with ThreadPoolExecutor(2) as pool:
        places = pool.map(lambda lazy: lazy.value, [Lazy(both_inside.wait), Lazy(both_inside.wait)])
        assert sorted(places) == [0, 1]


def test_a_computed_value_can_be_pickled():
    lazy = Lazy(time.time)
    assert lazy.value == pickle.loads(pickle.dumps(lazy)).value
