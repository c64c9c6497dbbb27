import pytest

from cams.reading.text import blocks, layout


@pytest.fixture(params=["one block", "many blocks"])
def either_parser(request, monkeypatch):
    """Run a test again with blocks so small that a small file goes the way of a large one."""
    if request.param == "many blocks":
        monkeypatch.setattr(blocks, "BLOCK_BYTES", 400)
        monkeypatch.setattr(layout, "HEAD_ROWS", 12)
