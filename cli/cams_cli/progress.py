"""The progress bar of the commands that run a job."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """A bar on a terminal's standard error; in a log, a line for each stage."""
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    console = Console(stderr=True, markup=False, highlight=False)
    columns = *Progress.get_default_columns()[:-1], TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Starting", total=1)

        def report(share: float, label: str) -> None:
            if not console.is_terminal and label != bar.tasks[0].description:
                console.print(f"{share:4.0%} {label}")
            bar.update(task, completed=share, description=label)

        yield report
