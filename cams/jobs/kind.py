"""A kind of job declares all about itself, for the library, the command and the workers alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar, runtime_checkable

from pydantic import BaseModel

from cams.jobs.result import Result
from cams.reading.dataset import Dataset
from cams_core.stages import Stage, State

Parameters = TypeVar("Parameters", bound=BaseModel)
Answer = TypeVar("Answer", bound=Result[Any], covariant=True)

Submitted = Mapping[str, Any]
"""A job's parameters as they were sent, without the defaults."""


@dataclass(frozen=True)
class Inputs:
    """Everything that a job reads, apart from its parameters.

    Attributes:
        source: The result that it builds on, of the kind that it `follows`; or None.
        prefix: What the ids that it hands out, such as SubtypeIDs, start with.
    """

    dataset: Dataset
    source: Any = None
    prefix: str = ""


class Plan(Protocol[Answer]):
    """One job, ready to run. Its steps may be called from several threads at once.

    It may have a `preview` of what it will test, which a form shows before the job starts.
    """

    @property
    def stages(self) -> Sequence[Stage]: ...

    def result(self, state: State) -> Answer: ...


@runtime_checkable
class EarlyPlan(Protocol[Answer]):
    """A plan whose main answer may be final long before its last stage."""

    @property
    def early_stages(self) -> int:
        """The stages that `early` needs; 0 if this job has no early result."""

    def early(self, state: State) -> Answer | None:
        """A whole result that lacks what the later stages add; None if they may change it."""


@dataclass(frozen=True)
class Follows:
    """The kind that a job may build on, and the id of that job, if its parameters name one."""

    kind: "Kind[Any, Any]"
    job_id: Callable[[Submitted], str | None]


@dataclass(frozen=True)
class Kind(Generic[Parameters, Answer]):
    """A kind of job.

    Attributes:
        title: What people call it.
        parameters: Its parameters, which are also its keywords, flags and request body.
        plan: Checks the inputs, raising `InputError`, and leaves all heavy work to the stages.
        result: The class of its result, which saves, loads, draws and words itself.
        job_name: What a list calls one such job.
        early: Whether its plan is an `EarlyPlan`.
    """

    title: str
    parameters: type[Parameters]
    plan: Callable[[Inputs, Parameters], Plan[Answer]]
    result: type[Answer]
    job_name: Callable[[Submitted], str]
    follows: Follows | None = None
    early: bool = False

    @property
    def name(self) -> str:
        """The `kind` of `POST /v1/jobs`, of `result.json` and of the manifest."""
        return self.result.kind_name()
