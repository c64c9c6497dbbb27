"""What a child process runs. It imports little, since the one that draws needs no more."""

import logging
import os
import signal
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from multiprocessing.connection import Connection
from typing import Any

from cams_store.logs import configure_logs
from cams_store.settings import Settings

log = logging.getLogger(__name__)

Answerer = Callable[[Settings], AbstractContextManager[Callable[..., Any]]]
"""Runs in the child, and gives the function that answers. It is passed there by its name."""

NICENESS = 5  # The serving process goes first, and yet running jobs do not starve this one.


def answer_all(pipe: Connection, answerer: Answerer, settings: Settings) -> None:
    # It ends when the server's end of the pipe closes, after the open requests have their answers.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    configure_logs(settings)
    try:
        with answerer(settings) as answer, suppress(EOFError, ConnectionError):
            while True:
                pipe.send(answer(*pipe.recv()))
    except Exception:  # Python itself would print the message, which may quote a user's data.
        log.exception("child process failed")
