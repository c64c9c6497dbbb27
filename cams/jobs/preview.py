"""What a planned job will test, for a form to show before the job starts."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, Field

from cams.reading.dataset import Dataset
from cams_core.arrays import Bools, Ints


class Preview(BaseModel):
    """What a job would test."""

    statement: str | None = Field(None, description="The question, in a sentence or two.")
    tested: int | None = Field(None, description="The patients or samples that would be tested.")
    events: int | None = Field(None, description="Those of them with the event.")
    left_out: list[str] = Field([], description="The dataset's other samples.")
    notes: list[str] = Field([], description="What was inferred or left out, a sentence each.")


def preview_of(
    dataset: Dataset,
    tested: Bools | Ints,
    statement: str,
    notes: Sequence[str],
    events: int | None = None,
) -> Preview:
    """`tested` picks from the samples of `dataset`."""
    left_out = np.delete(np.array(dataset.sample_ids, object), tested).tolist()
    count = len(dataset.sample_ids) - len(left_out)
    return Preview(statement=statement, tested=count, events=events, left_out=left_out, notes=notes)
