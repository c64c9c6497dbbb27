"""Logs as JSON lines on standard error, free of patient data.

Our own records hold fixed phrases and the service's ids. An exception's message may quote a
sample id or a value, so only its type and its stack are written.
"""

import logging
import os
import sys
import traceback
import warnings
from typing import Any

from pythonjsonlogger.json import JsonFormatter

from cams_store.settings import Settings


def _reason(error: BaseException) -> str:
    """What an administrator needs to mend an outage. These errors never see a file's content."""
    if type(error).__module__.partition(".")[0] in ("obstore", "redis", "kombu"):
        return str(error).partition("\n")[0]
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno)
    return getattr(error, "sqlstate", None) or getattr(error, "sqlite_errorname", "")


class _Formatter(JsonFormatter):
    def formatException(self, ei: Any) -> str:
        lines = []
        error: traceback.TracebackException | None = traceback.TracebackException(*ei)
        cause: BaseException | None = ei[1]
        while error is not None and cause is not None:
            lines += [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in error.stack]
            lines.append(f"{type(cause).__module__}.{type(cause).__qualname__} {_reason(cause)}")
            error, cause = error.__cause__, cause.__cause__
        return "\n".join(lines)


def _log_warning(_: Any, category: type[Warning], filename: str, lineno: int, *__: Any) -> None:
    facts = {"category": category.__name__, "place": f"{filename}:{lineno}"}
    logging.getLogger("warnings").warning("python warning", extra=facts)


def configure_logs(settings: Settings) -> None:
    """On a terminal only problems are shown, unless CAMS_LOG_LEVEL asks for more."""
    handler = logging.StreamHandler()
    handler.setFormatter(
        _Formatter(
            ["levelname", "name", "message", "process"],
            rename_fields={"levelname": "level", "name": "logger", "exc_info": "exception"},
            timestamp="time",
        )
    )
    # Libraries stay at WARNING: below it they print URLs and statements.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    warnings.showwarning = _log_warning  # type: ignore[assignment]
    level = settings.log_level or ("WARNING" if sys.stderr.isatty() else "INFO")
    for package in ("cams_api", "cams_store", "cams_worker"):
        logging.getLogger(package).setLevel(level)
