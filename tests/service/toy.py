"""`python -m tests.service.toy` is the `cams` command with one more job kind, which costs no CPU.

Its result depends on every shard and on their order, so a lost, repeated or misplaced one shows.
"""

import hashlib
import json
import os
import signal
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from cams.jobs.kind import Kind
from cams.jobs.manifest import Summary
from cams.jobs.result import Result
from cams.report.charts import layer, number, panel
from cams.report.figure import Figure, by_name
from cams.search.plan import FOLLOWS_SEARCH
from cams_core.arrays import random_stream
from cams_core.errors import InputError
from cams_core.stages import Stage, checkpoint, concatenate


class ToyParameters(BaseModel):
    model_config = ConfigDict(extra="forbid")

    seed: int = Field(0, ge=0)
    shards: list[int] = Field([3, 0, 2], description="The number in each stage.")
    wait: float = Field(0, ge=0, description="Seconds that each shard takes.")
    numbers: int = Field(4, description="Many of them send a shard's result to the blob store.")
    fault: str = Field("", description="crash, bug or refuse, in the first shard; plan or report.")
    memory: float = Field(0, description="The bytes that it claims to need.")
    source_job_id: str | None = None


def trace(*facts):
    if path := os.environ.get("TOY_TRACE"):
        with Path(path).open("a") as file:
            file.write(json.dumps([*facts, os.getpid()]) + "\n")


class ToyPlan:
    def __init__(self, inputs, parameters):
        if parameters.fault == "plan":
            raise InputError("These parameters do not fit the dataset.")
        self.inputs, self.parameters = inputs, parameters
        self.stages = [
            Stage(
                f"stage{stage}",
                f"Round {stage}",
                0.001 + count * parameters.wait,
                lambda state, count=count: count,
                partial(self.shard, stage),
                self.merge,
                memory=parameters.memory,
            )
            for stage, count in enumerate(parameters.shards)
        ]

    def shard(self, stage, state, index):
        self.trace("start", stage, index)
        if index == 0:
            self.misbehave()
        end = time.monotonic() + self.parameters.wait
        while (left := end - time.monotonic()) > 0:
            checkpoint()
            time.sleep(min(left, 0.05))
        earlier = sum(int(arrays["digest"].sum()) for arrays in state.values())
        draws = random_stream(self.parameters.seed, stage, index).random(self.parameters.numbers)
        self.trace("end", stage, index)
        return {"draws": draws + earlier + float(self.inputs.dataset.values[0, 0])}

    def misbehave(self):
        patient = self.inputs.dataset.sample_ids[0]
        if self.parameters.fault == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.parameters.fault == "bug":
            raise KeyError(patient)
        if self.parameters.fault == "refuse":
            raise InputError(f"The sample {patient} cannot be used.")

    def merge(self, state, parts):
        draws = concatenate(state, parts).get("draws", np.zeros(0))
        return {"digest": np.frombuffer(hashlib.sha256(draws).digest(), np.uint8)}

    def trace(self, event, stage, index):
        trace(event, self.parameters.seed, stage, index)

    def result(self, state):
        digests = [arrays["digest"].tobytes().hex() for arrays in state.values()]
        summary = ToySummary(
            verdict="none",
            sentence=digests[-1] if digests else "",
            digests=digests,
            follows=self.inputs.source is not None,
            fault=self.parameters.fault,
        )
        return ToyResult(summary, self.inputs.dataset)


class ToySummary(Summary):
    kind: str = "toy"
    digests: list[str]
    follows: bool
    fault: str


class ToyResult(Result):
    document = ToySummary
    title = "A toy"

    def figures(self):
        first = [int(digest[:2], 16) for digest in self.summary.digests]
        table = pd.DataFrame({"stage": range(len(first)), "byte": first})
        chart = panel(layer(table, "point", x=number("stage"), y=number("byte")))
        return by_name(Figure("digests", "Digests", "Each stage's first byte.", table, chart))

    def page(self, *, app=False):
        if self.summary.fault == "report":
            raise KeyError(self.dataset.sample_ids[0])
        return f"<p>A toy of {len(self.summary.digests)} stages</p>"

    def _write(self, folder, summary):
        super()._write(folder, summary)
        (folder / "models").mkdir()
        (folder / "models" / "source.txt").write_text(str(summary.follows))


TOY = Kind("Toy", ToyParameters, ToyPlan, ToyResult, lambda _: "A toy", FOLLOWS_SEARCH)


def linger(seconds):
    """Have the real kinds' steps pause before they save, so that a fault can be aimed at them."""
    from cams_worker import steps

    save, seen = steps.save_output, set()

    def save_late(store, lease, stage, output):
        if not stage.label.startswith("Round") and (lease.job_id, stage.name) not in seen:
            seen.add((lease.job_id, stage.name))
            trace("linger", None, stage.name, lease.number)
            time.sleep(seconds)
        return save(store, lease, stage, output)

    steps.save_output = save_late


# A worker's supervising process needs no kinds. Its pool processes run this file as __mp_main__.
if __name__ == "__mp_main__" or (__name__ == "__main__" and sys.argv[1] != "worker"):
    from cams.kinds import KINDS

    KINDS[TOY.name] = TOY
    if "TOY_LINGER" in os.environ:
        linger(float(os.environ["TOY_LINGER"]))

if __name__ == "__main__":
    from cams_cli import main

    main()
