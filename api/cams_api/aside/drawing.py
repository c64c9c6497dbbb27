"""The process that turns specifications into pictures. It imports little, to start quickly."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cams.report.pictures import Picture, drawn
from cams_store.settings import Settings


@contextmanager
def drawing(_: Settings) -> Iterator[Callable[[bytes, Picture], bytes]]:
    yield lambda spec, format: drawn(json.loads(spec), format)
