import pytest

from cams_io.text import blocks, layout


@pytest.fixture(params=["cell by cell", "polars"])
def either_parser(request, monkeypatch):
    """Run a test again with blocks so small that a small file goes the way of a large one."""
    if request.param == "polars":
        monkeypatch.setattr(blocks, "BLOCK_BYTES", 400)
        monkeypatch.setattr(blocks, "FAST_FROM_BYTES", 0)
        monkeypatch.setattr(layout, "HEAD_ROWS", 12)
