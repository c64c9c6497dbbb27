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
    """What the release gave for them."""
    return json.loads(lzma.decompress(RECORDED.read_bytes()))
