"""An installed copy does the main job from outside the checkout."""

import json
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.needs import ROOT, program, unavailable
from tests.service.installation import clean_environment

pytestmark = pytest.mark.slow

IMPORT_THE_SERVICE = """
import sys, cams_api.app, cams_migrations, cams_worker
assert cams_migrations.__file__.startswith(sys.prefix), cams_migrations.__file__
"""


def uv(*words):
    subprocess.run([program("uv"), "--quiet", *map(str, words)], check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    uv("build", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_packages_and_nothing_else(wheel):
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    packages = [path for path in (*ROOT.glob("cams*"), *ROOT.glob("*/cams_*")) if path.is_dir()]
    sources = {
        path.relative_to(package.parent).as_posix()
        for package in packages
        if (package / "__init__.py").exists()
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert packed == sources


def test_a_git_url_installs_every_committed_file_of_the_wheel(wheel, tmp_path):
    if not (ROOT / ".git").exists():
        unavailable("this is not a git checkout")
    only = ["--no-deps", "--no-compile-bytecode", "--python", sys.executable]
    uv("pip", "install", *only, "--target", tmp_path, f"git+{ROOT.as_uri()}")
    listing = ["git", "ls-tree", "-r", "--name-only", "HEAD"]
    committed = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    expected = {re.sub("^(api|cli|worker|migrations)/", "", name) for name in committed}
    expected &= set(zipfile.ZipFile(wheel).namelist())
    assert "cams_api/web/static/main.js" in expected
    assert [name for name in expected if not (tmp_path / name).exists()] == []


def lend_kernels(environment):
    """Saves compiling them again. numba takes one only if its source file is the same."""
    (packages,) = environment.glob("lib/python*/site-packages")
    for compiled in ROOT.glob("cams_core/**/__pycache__/*.nb[ic]"):
        copy = packages / compiled.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(compiled, copy)


def test_the_wheel_finds_a_planted_subtype(wheel, small_cohort, tmp_path):
    environment = tmp_path / "environment"
    uv("venv", "--python", sys.executable, environment)
    pinned = ["--no-compile-bytecode", "-c", ROOT / "constraints.txt"]
    uv("pip", "install", "--python", environment, *pinned, wheel)
    lend_kernels(environment)

    files = [small_cohort[0], "--clinical", small_cohort[1], "--outcome", "relapse", "--out", "out"]
    options = {"cwd": tmp_path, "env": clean_environment(), "check": True}
    quick = ["--permutations", "99", "--max-subtypes", "40", "--no-follow-up"]
    subprocess.run([environment / "bin/cams", "run", *files, *quick], **options)
    subprocess.run([environment / "bin/python", "-c", IMPORT_THE_SERVICE], **options)

    assert json.loads((tmp_path / "out/result.json").read_text())["verdict"] == "subtype_specific"
    assert (tmp_path / "out/report.html").stat().st_size > 10_000
