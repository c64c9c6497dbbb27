"""Putting a result into a folder of the user's, where no file is ever overwritten."""

import itertools
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cams.wording import quoted
from cams_core.errors import InputError

EARLIER = "earlier"


def check_folder(out: Path, files: Iterable[str] = (), source: Path | None = None) -> None:
    """Refuse the folder that holds the result or the model that the job builds on."""
    if source and (
        source.resolve() == out.resolve() or source.resolve().parent == out.resolve() / "models"
    ):
        raise InputError("The search's own folder cannot take these results. Choose another.")


@contextmanager
def filling(out: Path) -> Iterator[Path]:
    """An empty folder whose contents move into `out` once they are complete.

    Nothing is overwritten: what is in the way, such as the last run's result, moves to
    `out/earlier/N`.
    """
    try:
        out.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".unfinished-", dir=out)
    except OSError as error:
        raise InputError(
            f"Results cannot be written to {quoted(str(out))}: {error.strerror}."
        ) from None
    with scratch as name:
        yield Path(name)
        numbered = (out / EARLIER / str(number) for number in itertools.count(1))
        aside = next(folder for folder in numbered if not folder.exists())
        for entry in list(Path(name).iterdir()):
            if (out / entry.name).exists():
                aside.mkdir(parents=True, exist_ok=True)
                (out / entry.name).rename(aside / entry.name)
            entry.rename(out / entry.name)
