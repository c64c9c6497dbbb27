"""The flows of docs/api.md, run against a server, and the settings of docs/server.md."""

import re
import subprocess
import sys

import pytest

from cams_store.settings import Settings
from tests.needs import ROOT, program
from tests.service.installation import clean_environment


@pytest.mark.parametrize(
    ("language", "needs"),
    [
        ("python", []),
        pytest.param("sh", ["curl", "jq"], marks=pytest.mark.long),
        pytest.param("r", ["Rscript"], marks=pytest.mark.long),
    ],
)
def test_the_documented_flow_works(embedded, project, small_cohort, tmp_path, language, needs):
    for name in needs:
        program(name)
    page = (ROOT / "docs" / "api.md").read_text()
    (code,) = re.findall(rf"^```{language}\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    (tmp_path / "flow").write_text(code)
    for path in small_cohort:
        (tmp_path / path.name).write_bytes(path.read_bytes())
    runners = {"python": [sys.executable], "sh": ["bash", "-eo", "pipefail"], "r": ["Rscript"]}
    done = subprocess.run(
        [*runners[language], "flow"],
        cwd=tmp_path,
        env=clean_environment() | {"CAMS_URL": embedded.url, "CAMS_TOKEN": project.token},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    (job,) = project.client.jobs()
    patients = project.client.subtype(f"{job.id}-1").patients
    assert done.stdout.split()[-3:] == [job.verdict, f"{job.id}-1", str(len(patients))]


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "server.md").read_text()
    for name in Settings.model_fields:
        assert f"`CAMS_{name.upper()}`" in page or f"`{name.removeprefix('quota_')}`" in page
