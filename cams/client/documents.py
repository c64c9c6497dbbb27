"""What the server says of jobs and datasets. Fields that a newer server adds are kept."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict


class _Document(BaseModel):
    model_config = ConfigDict(extra="allow")

    id: str
    created_at: datetime
    error: str | None


class RemoteDataset(_Document):
    """A cohort on the server. `reading` and `columns` are filled once it is ready."""

    name: str
    state: Literal["reading", "ready", "failed"]
    reading: dict[str, Any] | None
    columns: list[dict[str, Any]]


class RemoteJob(_Document):
    """An analysis on the server. `conclusion` is its verdict as a sentence."""

    kind: str
    name: str = ""
    dataset_id: str
    parameters: dict[str, Any]
    labels: dict[str, str]
    state: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    waits_for: str | None
    progress: float
    stage: str | None
    estimated_seconds: float | None
    ended_at: datetime | None
    verdict: str | None
    conclusion: str | None

    @property
    def ended(self) -> bool:
        return self.state not in ("queued", "running")

    @property
    def activity(self) -> str:
        """What a progress bar should say."""
        waits = {
            "dataset": "Reading the files",
            "turn": "Waiting for the project's other jobs",
            "storage": "Waiting for the server's storage",
        }
        if self.ended:
            return self.state.capitalize()
        return waits.get(self.waits_for or "") or self.stage or "Queued"
