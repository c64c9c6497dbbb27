import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

INNER = """
from cams_core.compiling import loop
@loop
def inner(x):
    return x * {factor}
"""
OUTER = """
from cams_core.compiling import loop
from inner import inner
from sizes import OFFSET
@loop
def outer(x):
    return inner(x) + OFFSET
print(outer(1), len(outer.stats.cache_hits))
"""


def answer_and_cache_hits(folder, **variables):
    environment = {name: value for name, value in os.environ.items() if "CACHE" not in name}
    command = [sys.executable, "-B", folder / "outer.py"]
    printed = subprocess.check_output(command, env=environment | variables, text=True)
    return tuple(map(int, printed.split()))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "inner.py").write_text(INNER.format(factor=2))
    (tmp_path / "sizes.py").write_text("OFFSET = 10")
    (tmp_path / "outer.py").write_text(OUTER)
    return tmp_path


def test_the_cache_notices_a_change_in_another_file(folder):
    assert answer_and_cache_hits(folder) == (12, 0)
    assert answer_and_cache_hits(folder) == (12, 1)
    (folder / "inner.py").write_text(INNER.format(factor=3))
    assert answer_and_cache_hits(folder) == (13, 0)
    (folder / "sizes.py").write_text("OFFSET = 20")
    assert answer_and_cache_hits(folder) == (23, 0)


def test_kernels_run_with_no_folder_to_cache_them_in(folder):
    # A file in a folder's place stops even the superuser from writing there.
    (folder / "__pycache__").touch()
    assert answer_and_cache_hits(folder, HOME=str(folder / "__pycache__")) == (12, 0)
