"""Things outside the checkout: a test skips without them, except under CI, where it fails."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


def unavailable(reason):
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide this: {reason}")
    pytest.skip(reason)


def shared_data(relative):
    """A file of the public test data, which is kept beside the checkout."""
    path = ROOT.parent / "shared" / "data" / relative
    if not path.exists():
        unavailable(f"../shared/data/{relative} is not there")
    return path


def program(name, *folders):
    """The path of a program on PATH or in one of `folders`."""
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    if found is None:
        unavailable(f"{name} is not installed")
    return found
