import json
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, cast

from pydantic import BaseModel, Field, create_model

from cams.jobs.kind import Kind
from cams.jobs.preview import Preview
from cams.kinds import KINDS
from cams_api.fields import Body, Id, Name, Time, View
from cams_core.errors import validated
from cams_core.stages import finished_share
from cams_store.submissions import JobRequest
from cams_store.tables import Record

JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]

LABEL_NAME = r"[A-Za-z0-9_./-]{1,63}"
Labels = Annotated[
    dict[Annotated[str, Field(pattern=f"^{LABEL_NAME}$")], Name],
    Field(
        max_length=20,
        description="Your own names and values, by which jobs can be listed.",
        examples=[{"study": "all-2004"}],
    ),
]


class _NewJob(Body):
    kind: str
    dataset_id: Id | None = Field(
        None, description="By default, that of the job which the parameters name."
    )
    parameters: Any
    name: Name | None = Field(None, description="By default, its kind and its question.")
    labels: Labels = Field({})

    def request(self) -> JobRequest:
        """Workers validate the stored parameters again, so that is tried here first."""
        parameters = json.loads(self.parameters.model_dump_json(exclude_unset=True))
        validated(KINDS[self.kind].parameters, parameters)
        return JobRequest(self.kind, self.dataset_id, parameters, self.labels, self.name)


def _body_of(kind: Kind[Any, Any]) -> type[_NewJob]:
    return create_model(
        f"New{kind.name.title().replace('_', '')}Job",
        __base__=_NewJob,
        __doc__=f"A job of the kind {kind.name}.",
        kind=(cast(Any, Literal[kind.name]), Field(title=kind.title)),
        parameters=kind.parameters,
    )


if TYPE_CHECKING:
    NewJob = _NewJob
else:
    NewJob = Annotated[reduce(or_, map(_body_of, KINDS.values())), Field(discriminator="kind")]


class Estimate(Preview):
    """What a job would test, and what it would cost."""

    estimated_seconds: float = Field(
        description="Rough CPU time. Divide it by the workers' cores.", examples=[42.0]
    )
    estimated_bytes: int = Field(description="The memory of each worker process that runs it.")
    limit_seconds: int = Field(description="The most that the project may submit.")
    parameters: dict[str, Any] = Field(description="With the defaults and any preset filled in.")


class Job(BaseModel):
    """An analysis and how far it has come."""

    id: Id
    kind: str = Field(description="What it computes.", examples=[*KINDS])
    name: str = Field(description="What a list calls it.", examples=["Subtype search: relapse"])
    dataset_id: Id
    dataset_name: str = Field(description="What its dataset is called.", examples=["ALL"])
    source_job_id: Id | None = Field(description="The job that it builds on.")
    parameters: dict[str, Any] = Field(
        description="As submitted. Its result.json has the defaults too.",
        examples=[{"outcome": "relapse"}],
    )
    labels: dict[str, str] = Field(description="As submitted.", examples=[{"study": "all-2004"}])
    state: JobState = Field(description="The last three are final.")
    waits_for: Literal["dataset", "turn", "storage"] | None = Field(
        description="What holds it up: the reading of its dataset, the project's other jobs, "
        "or a full or absent blob store."
    )
    progress: float = Field(description="The finished share, from 0 to 1.", examples=[0.4])
    stage: str | None = Field(description="What it is doing now.")
    estimated_seconds: float | None = Field(description="Rough CPU time, once it is planned.")
    error: str | None = Field(description="Why it failed.")
    verdict: str | None = Field(description="Its answer in a word.", examples=["subtype_specific"])
    conclusion: str | None = Field(description="Its answer in a sentence.")
    version: str = Field(description="The release that runs it.", examples=["0.2.0"])
    created_at: Time
    started_at: Time | None
    ended_at: Time | None

    @classmethod
    def of(cls, row: Record, labels: dict[str, str], dataset_name: str) -> Self:
        stage = None
        if row.state == "running":
            names = [stage["label"] for stage in row.stages] + ["Writing the results"]
            stage = names[row.stage]
        usual = KINDS[row.kind].job_name(row.parameters) if row.kind in KINDS else row.kind
        named = {"name": row.name or usual, "labels": labels, "dataset_name": dataset_name}
        shown = {"stage": stage, "progress": _progress(row)}
        return cls.model_validate(row._asdict() | named | shown)


def _progress(row: Record) -> float:
    if row.state == "succeeded":
        return 1.0
    seconds = [stage["seconds"] for stage in row.stages]
    share = finished_share(seconds, row.stage, row.shards_done, row.shards) if row.stage >= 0 else 0
    return min(round(share, 4), 0.99)


class JobChange(Body):
    """What can be changed about a job."""

    name: Name | None = Field(description="Null brings back the default.")


class Named(View):
    """A job, a dataset or an upload."""

    id: Id
    name: str = Field(description="What it is called.")


class DependentJob(Named):
    """A job that cannot outlast what it reads."""

    dataset_id: Id
    dataset_name: str = Field(description="The dataset under which it is listed.")


class Deletion(BaseModel):
    """What deleting a job or a dataset, with `with_jobs`, would take with it."""

    jobs: list[DependentJob] = Field(description="The jobs that depend on it, on any dataset.")
    files: list[Named] = Field([], description="The uploads that no other dataset uses.")
    kept_by: list[Named] = Field(
        [], description="Datasets that stay, and that share an upload with it or pool a copy of it."
    )


class ResultFile(BaseModel):
    """A file of a job's result folder."""

    name: str = Field(description="Its path inside the folder.", examples=["subtypes.tsv"])
    size: int = Field(description="Bytes.")
    sha256: str = Field(description="The digest of its content.")
