"""What a kind of job provides. The library, the command line and the workers all run this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from pydantic import BaseModel

from cams.reading.dataset import Dataset
from cams_core.stages import Stage, State

Parameters = TypeVar("Parameters", bound=BaseModel)


@dataclass(frozen=True)
class Source:
    """The finished subtype search that a job builds on: its result folder and its dataset."""

    folder: Path
    dataset: Dataset


@dataclass(frozen=True)
class Inputs:
    """Everything that a job reads, apart from its parameters."""

    dataset: Dataset
    source: Source | None = None


@dataclass(frozen=True)
class Conclusion:
    """A job's answer: a word for programs and a sentence for people."""

    verdict: str
    sentence: str


class Plan(Protocol):
    """One job, ready to run. Its steps may be called from several threads at once."""

    @property
    def stages(self) -> Sequence[Stage]: ...

    def write(self, state: State, folder: Path, prefix: str) -> Conclusion:
        """Fill the existing, empty `folder` with the results. SubtypeIDs start with `prefix`."""
        ...


@dataclass(frozen=True)
class Kind(Generic[Parameters]):
    """A kind of job.

    Attributes:
        name: The `kind` of `POST /v1/jobs`.
        parameters: Its parameters. A field `subtype_id` or `source_job_id` names the `Source`.
        plan: Checks the inputs, raising `InputError`, and leaves all heavy work to the stages.
    """

    name: str
    parameters: type[Parameters]
    plan: Callable[[Inputs, Parameters], Plan]
