"""The release's result folders and exported model open whole."""

import pytest

import cams
from tests.released import reading
from tests.released.analyses import FOLDERS, FOLLOWING, command
from tests.released.comparing import OF_THE_RUN, assert_kept


@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_gives_what_it_gave(name, released, recorded, tmp_path):
    assert_kept(recorded["opened"][name], reading.opened(released / name, tmp_path), OF_THE_RUN)


def test_an_exported_model_predicts_the_same(released, recorded):
    model = cams.load_model(released / "model.json")
    assert_kept(recorded["model"], reading.predictions(model, released), OF_THE_RUN)


def test_a_stored_search_predicts_the_same(released, recorded):
    search = cams.load_result(released / "survival")
    assert_kept(recorded["search"], reading.predictions(search, released), OF_THE_RUN)


@pytest.mark.parametrize("name", FOLLOWING)
def test_a_command_builds_on_a_stored_search(name, released, recorded, tmp_path):
    command(released, *FOLLOWING[name], "--out", tmp_path / name)
    assert_kept(recorded["files"][name], reading.files(tmp_path / name), OF_THE_RUN)
