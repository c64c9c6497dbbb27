import sys

import pytest

import cams
from cams.jobs.local import run
from cams_cli import main
from tests.service.toy import TOY, ToyParameters


@pytest.fixture
def toy(small_cohort):
    """Runs a toy job in this process, and gives its result."""
    dataset = cams.read_dataset(*small_cohort)
    return lambda **parameters: run(TOY, dataset, ToyParameters(**parameters), threads=1)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs `cams` in an empty folder, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def call(*words):
        monkeypatch.setattr(sys, "argv", ["cams", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return call
