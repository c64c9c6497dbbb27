"""Of two values for one option, neither is dropped in silence."""

import pytest
import typer

from cams_api.strictness import LISTS
from cams_cli import app


def single_options(group, path=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from single_options(command, (*path, name))
            continue
        for option in command.params:
            if option.param_type_name == "option" and not option.multiple:
                yield (*path, name), option


def test_every_option_of_every_command_refuses_a_second_value(command, monkeypatch):
    built, refused = typer.main.get_command(app), set()
    monkeypatch.setattr("cams_cli.app", built)
    for words, option in single_options(built):
        flag = option.opts[0]
        twice = [flag, *option.secondary_opts] if option.is_flag else [flag, "1", f"{flag}=2"]
        if len(twice) > 1:
            status, _, errors = command(*words, *twice)
            assert (status, f"Give {flag} " in errors) == (2, True), (words, flag)
            refused.add((*words, flag))
    assert {("run", "--outcome"), ("run", "--follow-up"), ("key", "list", "--data-dir")} < refused


def test_lists_collect_and_the_same_value_may_repeat(command, small_cohort):
    scale = ["--scale", "log"]
    ignored = ["--ignore-columns", "PATIENT000", "--ignore-columns", "PATIENT001"]
    status, said, _ = command("inspect", small_cohort[0], *scale, *scale, *ignored, "--json")
    assert status == 0
    assert '"samples": 58' in said


@pytest.mark.parametrize(
    ("method", "path", "body", "named"),
    [
        ("GET", "/v1/jobs?state=failed&state=queued", None, "'state'"),
        ("POST", "/v1/files?name=a&name=b", "x", "'name'"),
        ("POST", "/v1/jobs", '{"kind": "toy", "parameters": {"seed": 1, "seed": 2}}', "'seed'"),
    ],
)
def test_http_refuses_a_second_value(project, method, path, body, named):
    headers = {"Content-Type": "application/json"}
    response = project.http.request(method, path, content=body, headers=headers)
    assert response.status_code == 422
    assert f"{named} is given twice" in response.json()["detail"]


def test_the_query_parameters_that_collect_are_known(project):
    paths = project.http.get("/openapi.json").json()["paths"].values()
    taken = [
        one for path in paths for route in path.values() for one in route.get("parameters", [])
    ]
    assert {one["name"] for one in taken if "array" in str(one["schema"])} == LISTS
    assert project.http.get("/v1/jobs?label=a&label=b").status_code == 200
