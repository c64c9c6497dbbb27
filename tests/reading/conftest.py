import pytest

from cams.reading.text import blocks, layout


@pytest.fixture(params=["cell by cell", "polars", "polars, wide"])
def either_parser(request, monkeypatch):
    """Run a test again with blocks so small that a small file goes the way of a large one."""
    if request.param == "polars, wide":
        monkeypatch.setattr(blocks, "WIDE", 0)
    if request.param != "cell by cell":
        monkeypatch.setattr(blocks, "BLOCK_BYTES", 400)
        monkeypatch.setattr(blocks, "FAST_FROM_BYTES", 0)
        monkeypatch.setattr(layout, "HEAD_ROWS", 12)
