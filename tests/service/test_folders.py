"""Folders reach the reader with the names of their samples."""

import pytest

from tests.reading.downloads import gdc, matrix_market, salmon
from tests.reading.tables import read_counts

pytestmark = pytest.mark.slow

COUNTS = read_counts(60, 4)


def test_the_client_sends_folders_and_files_of_one_name(project, tmp_path):
    client = project.client
    folders = [lay_out(tmp_path / lay_out.__name__, COUNTS) for lay_out in (salmon, gdc)]
    matrix = matrix_market(tmp_path / "10x", COUNTS) / "matrix.mtx"
    for given in [*folders, sorted(folders[0].glob("*/quant.sf")), matrix]:
        dataset = client.dataset(client.create_dataset(given), wait=True)
        assert dataset.reading["sample_ids_in_file"] == list(COUNTS)


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("a/b.sf", "a/b.sf"),
        ("a\\b.sf", "a/b.sf"),
        ("/home/a/b.sf", "b.sf"),
        ("../b.sf", "b.sf"),
        ("a/ ", "file"),
    ],
)
def test_only_relative_folders_stay_in_a_name(project, given, kept):
    file = project.http.post("/v1/files", params={"name": given}, content=b"x").json()
    assert file["name"] == kept
