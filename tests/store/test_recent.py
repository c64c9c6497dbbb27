import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from cams_store.recent import Recent


def test_the_least_recently_used_is_crowded_out():
    recent = Recent(capacity=100)
    for number in range(12):
        recent.get(f"job{number}", "table", lambda: "x" * 10, len)
        recent.get("job0", "table", lambda: pytest.fail("It was in use."))
    assert recent.job_ids() == {f"job{number}" for number in (0, *range(3, 12))}


def test_threads_build_a_thing_once():
    recent, builds = Recent(10), []

    def build():
        time.sleep(0.05)
        builds.append(object())
        return builds[-1]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: recent.get("job", "plan", build), range(4))) == builds * 4


def test_a_failed_build_is_not_kept():
    recent = Recent(10)
    with pytest.raises(ZeroDivisionError):
        recent.get("job", "plan", lambda: 1 / 0)
    assert recent.job_ids() == set()
    assert recent.get("job", "plan", lambda: 2) == 2
