"""Things outside the checkout: a test skips without them, except under CI, where it fails."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PUBLIC_DATA = os.environ.get("CAMS_PUBLIC_DATA")


def unavailable(reason):
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide this: {reason}")
    pytest.skip(reason)


def shared_data(relative):
    """A file in the folder of public data, which docs/data.md describes."""
    if not PUBLIC_DATA:
        unavailable("CAMS_PUBLIC_DATA does not name the folder of public data")
    path = Path(PUBLIC_DATA, relative).absolute()
    if not path.exists():
        unavailable(f"{path} is not there")
    return path


def program(name, *folders):
    """The path of a program on PATH or in one of `folders`."""
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    if found is None:
        unavailable(f"{name} is not installed")
    return found


def long_but(cases, *always):
    """Parameters of which only `always` run by default."""
    return [one if one in always else pytest.param(one, marks=pytest.mark.long) for one in cases]
