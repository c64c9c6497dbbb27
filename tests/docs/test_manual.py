"""The manual's commands work, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from cams_cli import app
from tests.docs.pages import PAGES, anchors, blocks, links
from tests.needs import long_but, program, unavailable
from tests.service.installation import clean_environment

SMALLER = {"--max-subtypes": 20, "--permutations": 99, "--shuffles": 1}
"""Added to each search, which at its defaults would take much of the suite's time."""

RUN_PAGES = long_but(PAGES, *(page for page in PAGES if page.name != "tutorial.md"))
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def run_shell(block):
    if all(re.fullmatch(r"cams [^|&;<>$`*]*( > \S+)?", command) for command in block.commands):
        # In this process, which saves each command its imports.
        for command in block.commands:
            call, _, output = command.partition(" > ")
            words = shlex.split(call, comments=True)[1:]
            if words[0] == "run":
                words += [f"{flag}={n}" for flag, n in SMALLER.items() if flag not in words]
            result = CliRunner().invoke(app, words, catch_exceptions=False)
            assert result.exit_code == 0, f"{command}\n{result.output}"
            if output:
                Path(output).write_text(result.stdout)
        return
    for package in re.findall(r"library\((\w+)\)", block.code):
        probe = [program("Rscript"), "-e", f"find.package('{package}')"]
        if subprocess.run(probe, capture_output=True).returncode:
            unavailable(f"the R package {package} is not installed")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [program("bash"), "-e", "-c", block.code],
        env=clean_environment() | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, f"line {block.line}:\n{done.stderr}"


@pytest.mark.slow
@pytest.mark.parametrize("page", RUN_PAGES, ids=lambda page: page.name)
def test_the_commands_run(page, example_files, tmp_path, monkeypatch):
    shutil.copytree(example_files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for name in os.environ.keys() - clean_environment().keys():
        monkeypatch.delenv(name)
    names = {}
    for block in blocks(page):
        assert block.language not in ("", "bash", "shell", "console", "py"), (
            f"line {block.line}: name the block sh, python or text"
        )
        if block.runs and block.language == "sh":
            run_shell(block)
        elif block.language == "python":
            code = compile("\n" * block.line + block.code, page, "exec")
            if block.runs:
                exec(code, names)


@every_page
def test_commands_that_are_not_run_exist_with_their_options(page):
    shown = [line for block in blocks(page) if block.language == "sh" for line in block.commands]
    for line in shown:
        if not (found := re.search(r"(?:^|run |=\S+ )cams ([^|&;#]*)", line)):
            continue
        command, words = typer.main.get_command(app), found[1].split()
        while words and hasattr(command, "commands") and not words[0].startswith("-"):
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        known = {flag for one in command.params for flag in (*one.opts, *one.secondary_opts)}
        flags = {word.partition("=")[0] for word in words if word.startswith("--")}
        assert flags <= known | {"--help"}, line


@every_page
def test_links_lead_somewhere(page):
    for link in links(page):
        if "://" not in link:
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link
