"""Putting a result into a folder of the user's, where no file is ever overwritten.

An earlier result moves, whole, to `earlier/N`. A file that CAMS did not write never moves.
"""

import itertools
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from os.path import lexists
from pathlib import Path

from cams.jobs.manifest import MANIFEST, files_in, find_manifest
from cams.wording import listing, quoted
from cams_core.errors import InputError

EARLIER = "earlier"
REDRAWABLE = ".cams-figures"


def check_folder(out: Path, files: Iterable[str] = (), source: Path | None = None) -> None:
    """Refuse, before any work, a folder that could not take the result. It is left as it was.

    Args:
        files: The names that the result may need. One that ends in "/" is a folder.
        source: The result folder or the model file that the job builds on.
    """
    with _scratch(out):
        earlier = _earlier_files(out)
    if source and source.resolve() in [(out / name).resolve() for name in ["", *earlier]]:
        raise InputError("The search's own folder cannot take these results. Choose another.")
    if taken := _in_the_way(out, [*files, f"{EARLIER}/"], earlier):
        raise InputError(f"{_not_ours(out, taken)} Move that away, or choose another folder.")


@contextmanager
def filling(out: Path) -> Iterator[Path]:
    """An empty folder whose contents move into `out` once they are complete."""
    with _scratch(out) as scratch:
        yield scratch
        # The manifest comes first and leaves last, so it covers what an interruption leaves.
        new = sorted(files_in(scratch), key=lambda name: name != MANIFEST)
        earlier = _earlier_files(out)
        if taken := _in_the_way(out, [*new, f"{EARLIER}/"], earlier):
            kept = scratch.rename(_unused(out, "result-"))
            raise InputError(f"{_not_ours(out, taken)} The result is in {kept} instead.")
        _move(earlier, out, _unused(out / EARLIER))
        _move(new, scratch, out)


@contextmanager
def superseding(out: Path) -> Iterator[Callable[[], None]]:
    """For a run that saves an early result in `out`, and then its final one.

    Call what this gives once the early one is saved. It is removed from `earlier` when the run has
    ended well, unless someone has changed it meanwhile.
    """
    early: dict[str, tuple[int, int]] = {}

    def stamps(folder: Path, names: Iterable[str]) -> dict[str, tuple[int, int]]:
        found = {name: (folder / name).stat() for name in names}
        return {name: (stat.st_mtime_ns, stat.st_size) for name, stat in found.items()}

    yield lambda: early.update(stamps(out, _earlier_files(out)))
    for manifest in [*out.glob(f"{EARLIER}/*/{MANIFEST}")] if early else ():
        if stamps(manifest.parent, files_in(manifest.parent)) == early:
            shutil.rmtree(manifest.parent, ignore_errors=True)
            _remove_if_empty([out / EARLIER])


def write_redrawable(out: Path, files: Mapping[str, bytes]) -> None:
    """Write figures. They replace only earlier figures, which the folder lists in a hidden file."""
    with _scratch(out):
        ours = (out / REDRAWABLE).read_text("utf-8").split() if lexists(out / REDRAWABLE) else []
        taken = _in_the_way(out, files, ours)
        if taken := [name for name in taken if (out / name).read_bytes() != files.get(name)]:
            raise InputError(
                f"Figures would replace {listing(taken)} in {quoted(out)}. Choose another folder."
            )
        (out / REDRAWABLE).write_text("\n".join(sorted({*ours, *files})), "utf-8")
        for name, content in files.items():
            (out / name).write_bytes(content)


@contextmanager
def _scratch(out: Path) -> Iterator[Path]:
    """A hidden folder inside `out`. What was made for it goes again, unless it was filled."""
    made, scratch = [folder for folder in (out, *out.parents) if not lexists(folder)], None
    try:
        out.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=".unfinished-", dir=out))
        yield scratch
    except OSError as error:
        reason = error.strerror or "No space left on device"  # NumPy only counts what it wrote.
        raise InputError(f"Results cannot be written to {quoted(out)}: {reason}.") from None
    finally:
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)
        _remove_if_empty(made)


def _earlier_files(out: Path) -> list[str]:
    manifest = find_manifest(out)
    names = [*manifest.files, MANIFEST] if manifest else []
    return [name for name in names if (out / name).is_file()]


def _in_the_way(out: Path, files: Iterable[str], earlier: list[str]) -> list[str]:
    """What has the name of one of `files`, or is no folder where they need one."""
    folders = {name.rpartition("/")[0] for name in files} - {""}
    names = {name for name in files if not name.endswith("/")}
    names |= {name for name in folders if not (out / name).is_dir()}
    return sorted(name for name in names - set(earlier) if lexists(out / name))


def _not_ours(out: Path, taken: list[str]) -> str:
    return (
        f"The folder {quoted(out)} holds {listing(taken)}, which is no part of an earlier result, "
        "and the new result needs that name."
    )


def _unused(folder: Path, stem: str = "") -> Path:
    numbered = (folder / f"{stem}{number}" for number in itertools.count(1))
    return next(path for path in numbered if not lexists(path))


def _move(names: list[str], source: Path, target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(source / name, target / name)
    _remove_if_empty({(source / name).parent for name in names} - {source})


def _remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
