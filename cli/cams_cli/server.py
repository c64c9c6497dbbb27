"""The commands that run and look after a server."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from cams_store.store import Store

commands = typer.Typer()

DataDir = Annotated[
    Path | None,
    typer.Option(help="The folder for data and caches.  [default: CAMS_DATA_DIR or ./cams-data]"),
]
Concurrency = Annotated[
    int | None, typer.Option(min=1, help="Shards to run at once.  [default: one per core]")
]


@contextmanager
def opened_store(data_dir: Path | None, existing: bool = True) -> Iterator["Store"]:
    """The installation that the environment describes, at this release's schema."""
    from cams_core.errors import InputError
    from cams_store.errors import StorageUnavailable
    from cams_store.schema import migrate
    from cams_store.settings import load_settings
    from cams_store.store import Store

    settings = load_settings(data_dir)
    file = settings.database_file
    if existing and file and not file.exists():
        raise InputError(f"There is no database at {file}. Set --data-dir or CAMS_DATABASE_URL.")
    with Store(settings) as store:
        migrate(store.database)
        try:
            yield store
        except StorageUnavailable as error:
            raise InputError(f"The storage is full or unavailable: {error.__cause__}") from None


@contextmanager
def _rehearsing() -> Iterator[None]:
    """After installing, another core compiles the kernels while the server starts."""
    command = [sys.executable, "-P", "-m", "cams.search.rehearsal"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as child:
        try:
            yield
        finally:
            child.kill()


@commands.command()
def serve(
    demo: Annotated[
        bool, typer.Option("--demo", help="Analyse a simulated cohort with a planted subtype.")
    ] = False,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    data_dir: DataDir = None,
    concurrency: Concurrency = None,
) -> None:
    """Run the server. Without CAMS_BROKER_URL it needs nothing else."""
    with _rehearsing() if demo else nullcontext():
        from cams_cli import serving
        from cams_store.settings import load_settings

        serving.serve(load_settings(data_dir), host, port, demo, concurrency)
    sys.stdout.flush()
    os._exit(0)  # Python would wait for any shard that was handed back but is still computing.


@commands.command()
def worker(concurrency: Concurrency = None, data_dir: DataDir = None) -> None:
    """Run shards for a server. Start as many as you like, on any machine."""
    from cams_core.errors import InputError
    from cams_store.settings import load_settings
    from cams_worker.pool import run_worker

    settings = load_settings(data_dir)
    if settings.embedded:
        raise InputError(
            "Set CAMS_BROKER_URL, CAMS_DATABASE_URL and CAMS_STORAGE_URL as for the server. "
            "Without a broker, `cams serve` runs its own worker."
        )
    raise typer.Exit(run_worker(settings, concurrency))


@commands.command()
def migrate(
    restart_jobs: Annotated[
        bool,
        typer.Option("--restart-jobs", help="Start other releases' unfinished jobs anew."),
    ] = False,
    data_dir: DataDir = None,
) -> None:
    """Create the server's database, or bring it up to this release."""
    from cams_store import lifecycle

    with opened_store(data_dir, existing=False) as store:
        print("The database is up to date.")
        if restart_jobs:
            print(f"Jobs restarted: {store.database.write(lifecycle.restart_jobs)}.")


@commands.command()
def backup(folder: Path, data_dir: DataDir = None) -> None:
    """Copy a server's database and blobs into a new folder. The server may be running."""
    from cams_store.backup import back_up

    with opened_store(data_dir) as store:
        back_up(store, folder)
    print(f"The backup is in {folder}.")


@commands.command()
def restore(folder: Path, data_dir: DataDir = None) -> None:
    """Fill an empty installation from a backup."""
    from cams_store import backup

    with opened_store(data_dir, existing=False) as store:
        backup.restore(folder, store)
    print("The backup is restored.")
