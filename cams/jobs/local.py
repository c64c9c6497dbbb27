"""Running a job in this process, into a folder of the user's."""

import hashlib
import itertools
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from cams.jobs.kind import Conclusion, Inputs, Kind, Parameters
from cams.reading.dataset import Dataset
from cams.wording import quoted
from cams_core.errors import InputError
from cams_core.stages import Progress, one_blas_thread, run_stages

EARLIER = "earlier"


def local_prefix(dataset: Dataset, parameters: BaseModel) -> str:
    """The start of SubtypeIDs: the same for the same analysis, and never read as a number."""
    digest = hashlib.sha256(parameters.model_dump_json().encode())
    digest.update(repr(dataset.clinical).encode())
    digest.update(np.ascontiguousarray(dataset.values).data)
    return "s" + digest.hexdigest()[:6]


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


def run_to_folder(
    kind: Kind[Parameters],
    inputs: Inputs,
    parameters: Parameters,
    out: Path,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Conclusion:
    """Write the job's result folder, with a copy of the dataset so that it opens on its own."""
    if inputs.source is not None and inputs.source.folder.resolve() == out.resolve():
        raise InputError("The search's own folder cannot take these results. Choose another.")
    plan = kind.plan(inputs, parameters)
    with filling(out) as folder, one_blas_thread():
        state = run_stages(plan.stages, threads, progress)
        if progress:
            progress(1.0, "Writing results")
        inputs.dataset.save(folder / "dataset")
        return plan.write(state, folder, local_prefix(inputs.dataset, parameters))
