import json
import lzma
import tarfile

import pytest

from tests.released.analyses import FIXTURES, RECORDED


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The folder of all that the release wrote, and of its inputs. Tests must not change it."""
    root = tmp_path_factory.mktemp("released")
    with tarfile.open(FIXTURES) as archive:
        archive.extractall(root, filter="data")
    return root


@pytest.fixture(scope="session")
def recorded():
    """What the release gave for them, under today's names."""
    return json.loads(lzma.decompress(RECORDED.read_bytes()), object_hook=renamed)


def renamed(fields):
    """`q` is now `squared_effect` for a mixture's genes and clusters. Elsewhere it is a q-value."""
    if {"q", "cluster", "probability"} <= fields.keys():
        fields["squared_effect"] = fields.pop("q")
    return fields
