"""The analyses behind the fixtures, each named after its result folder."""

import subprocess
import sys
from pathlib import Path

from tests.needs import ROOT
from tests.service.installation import clean_environment

FIXTURES = Path(__file__).with_name("fixtures.tar.xz")
RECORDED = Path(__file__).with_name("recorded.json.xz")

_SEARCH = {"seed": 1, "cuts": [2, 3], "permutations": 99, "max_subtypes": 4, "leading_families": 1}
SEARCHES = {
    "survival": _SEARCH
    | {"outcome": "died", "time": "months", "covariates": ["age", "stage"], "strata": ["site"]},
    "binary": _SEARCH
    | {"outcome": "relapse", "time": "months", "outcome_type": "binary"}
    | {"groups": ["stage"], "follow_up": False},
    "continuous": _SEARCH | {"outcome": "response"},
    "paper": _SEARCH | {"outcome": "relapse", "preset": "paper", "shuffles": 2},
}
SAMPLER = {"seed": 1, "chains": 2, "burn_in": 30, "sweeps": 100, "extensions": 0, "draws": 40}
DIFFERENTIAL = SAMPLER | {"treatment": "condition", "time": "hour"}

_NEW = ["inputs/new_expression.tsv", "--clinical", "inputs/new_clinical.tsv"]
FOLLOWING = {
    "prognosis": ["prognosis", "survival", "--subtype", "1"],
    "cohort_prognosis": ["prognosis", "survival", "--subtype", "cohort"],
    "validation": ["validate", "survival", *_NEW],
}
FOLDERS = [*SEARCHES, *FOLLOWING, "de", "modules"]


def cohort_files(root):
    """The expression, clinical, annotation and gene set files of every search."""
    names = "expression.tsv", "clinical.tsv", "annotation.tsv", "sets.gmt"
    return [root / "inputs" / name for name in names]


def command(root, *arguments):
    """Run `cams` in the fixtures' folder, so that it sees relative paths only."""
    done = subprocess.run(
        [sys.executable, "-m", "cams", *map(str, arguments)],
        cwd=root,
        env=clean_environment() | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


def submit_following(client, search, new_dataset):
    """The finished jobs that build on a server's search, by name."""
    source = {"source_job_id": search}
    jobs = {
        "prognosis": client.submit(None, source, "prognosis"),
        "validation": client.submit(new_dataset, source, "validation"),
    }
    return {name: client.wait(job, timeout=300).id for name, job in jobs.items()}
