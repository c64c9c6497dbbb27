"""The release's data folder and its backup give the same answers over HTTP."""

import json
import shutil

import pytest

from tests.needs import long_but
from tests.released import reading
from tests.released.analyses import submit_following
from tests.released.comparing import OF_THE_RUN, assert_kept
from tests.released.conftest import renamed
from tests.service.installation import Installation

SOURCES = ["data folder", "backup in SQLite", "backup in PostgreSQL"]


def comparable(answers):
    """Figures by name, since more may come. A job's files keep the column names that they had."""
    answers = dict(answers)
    for route, answer in answers.items():
        if route.endswith("/figures"):
            figures = {item["name"]: item for item in answer["content"]["items"]}
            answers[route] = answer | {"content": {"figures": figures}}
        elif route.endswith("/archive"):
            answers[route] = json.loads(json.dumps(answer), object_hook=renamed)
    return answers


@pytest.mark.slow
@pytest.mark.parametrize("source", long_but(SOURCES, "data folder", "backup in PostgreSQL"))
def test_a_server_answers_as_it_did_and_builds_on_its_search(
    source, released, recorded, tmp_path, request
):
    settings = {}
    if source == "backup in PostgreSQL":
        settings["database_url"] = request.getfixturevalue("postgresql").new_database()
    with Installation(tmp_path, module="cams", **settings) as installation:
        if source == "data folder":
            shutil.copytree(released / "server", installation.data_dir)
        else:
            restored = installation.command("restore", released / "backup")
            assert restored.returncode == 0, restored.stderr
        http = installation.serve().http()
        answers = {route: reading.answer(http, route) for route in recorded["http"]}
        assert_kept(comparable(recorded["http"]), comparable(answers), OF_THE_RUN - {"version"})
        if source != "backup in PostgreSQL":  # Its data has come the longest way.
            return

        ids = recorded["ids"]
        jobs = submit_following(installation.client(), ids["jobs"]["search"], ids["new dataset"])
        for name, job in jobs.items():
            assert job != ids["jobs"][name]
            then = recorded["http"][f"/jobs/{ids['jobs'][name]}/archive"]
            assert_kept(then, reading.answer(http, f"/jobs/{job}/archive"), OF_THE_RUN)
