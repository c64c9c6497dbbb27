import json
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, cast

from pydantic import BaseModel, Field, create_model

from cams.jobs.kind import Kind
from cams.kinds import KINDS
from cams_api.fields import Body, Id, Name, Time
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
    labels: Labels = Field({})

    def request(self) -> JobRequest:
        """Workers validate the stored parameters again, so that is tried here first."""
        parameters = json.loads(self.parameters.model_dump_json(exclude_unset=True))
        validated(KINDS[self.kind].parameters, parameters)
        return JobRequest(self.kind, self.dataset_id, parameters, self.labels)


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


class Estimate(BaseModel):
    """What a job would cost."""

    estimated_seconds: float = Field(
        description="Rough CPU time. Divide it by the workers' cores.", examples=[42.0]
    )
    estimated_bytes: int = Field(description="The memory of each worker process that runs it.")
    limit_seconds: int = Field(description="The most that the project may submit.")
    statement: str | None = Field(
        description="What it would test, where that does not all stand in its parameters."
    )


class Job(BaseModel):
    """An analysis and how far it has come."""

    id: Id
    kind: str = Field(description="What it computes.", examples=[*KINDS])
    name: str = Field(description="What a list calls it.", examples=["Subtype search: relapse"])
    dataset_id: Id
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
    def of(cls, row: Record, labels: dict[str, str]) -> Self:
        stage = None
        if row.state == "running":
            names = [stage["label"] for stage in row.stages] + ["Writing the results"]
            stage = names[row.stage]
        name = KINDS[row.kind].job_name(row.parameters) if row.kind in KINDS else row.kind
        shown = {"name": name, "labels": labels, "stage": stage, "progress": _progress(row)}
        return cls.model_validate(row._asdict() | shown)


def _progress(row: Record) -> float:
    if row.state == "succeeded":
        return 1.0
    seconds = [stage["seconds"] for stage in row.stages]
    share = finished_share(seconds, row.stage, row.shards_done, row.shards) if row.stage >= 0 else 0
    return min(round(share, 4), 0.99)


class ResultFile(BaseModel):
    """A file of a job's result folder."""

    name: str = Field(description="Its path inside the folder.", examples=["subtypes.tsv"])
    size: int = Field(description="Bytes.")
    sha256: str = Field(description="The digest of its content.")
