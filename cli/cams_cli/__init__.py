"""The `cams` command. Each command imports what it needs when it runs, so `--help` is quick."""

import atexit
import errno
import gc
import os
import signal
import sys
from typing import Annotated

import typer

from cams_cli import projects, server
from cams_cli.de import de, modules
from cams_cli.figures import figures
from cams_cli.inspect import inspect
from cams_cli.prognosis import predict, prognosis, validate
from cams_cli.repeats import StrictGroup
from cams_cli.run import run
from cams_cli.show import show
from cams_core.version import __version__

app = typer.Typer(
    cls=StrictGroup,
    help="Find patient subtypes inside which genes predict an outcome.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(run)
app.command()(inspect)
app.command()(show)
app.command()(figures)
app.command()(prognosis)
app.command()(validate)
app.command()(predict)
app.command()(de)
app.command()(modules)
app.add_typer(server.commands)
app.add_typer(projects.commands)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"cams {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the release.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # A fifth of a short command's time would go to looking for garbage, in imports and at its end.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    signals: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        signals.append(number)
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)
    try:
        app(prog_name="cams")
    except ValueError as error:
        from cams_core.errors import InputError

        if not isinstance(error, InputError):
            raise
        _fail(str(error))
    except OSError as error:  # Caches and temporary files are written in many places.
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        place = f", at {error.filename}" if error.filename else ""
        _fail(f"{error.strerror}{place}. Make room, and try again.")
    finally:
        if signals:  # All is cleaned up, and a thread that is still compiling need not finish.
            sys.stdout.flush()
            os._exit(128 + signals[0])


def _fail(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)
