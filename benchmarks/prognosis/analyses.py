"""Running analyses on bare arrays, with the outcome-blind candidates computed once."""

import numpy as np

from cams.jobs.kind import Inputs
from cams.reading.cells import as_text
from cams.reading.column_types import clinical_frame
from cams.reading.dataset import Dataset, Reading
from cams.search.parameters import SearchParameters
from cams.search.plan import SearchPlan
from cams_core.stages import one_blas_thread
from tests.core.judged import WITHOUT_OUTCOME


def as_dataset(values, **clinical):
    genes, samples = values.shape
    ids = [f"p{sample}" for sample in range(samples)]
    cells = {name: list(map(as_text, column.tolist())) for name, column in clinical.items()}
    return Dataset(
        values=np.ascontiguousarray(values, np.float32),
        gene_ids=[f"g{gene}" for gene in range(genes)],
        sample_ids=ids,
        symbols=None,
        clinical=clinical_frame(cells, ids),
        reading=Reading(genes=genes, samples=samples, missing=0),
    )


def run_stage(stage, state):
    parts = [stage.shard(state, index) for index in range(stage.count(state))]
    state[stage.name] = stage.merge(state, parts)


def analyse(dataset, known=None, **parameters):
    """The result on one core. `known` keeps the candidates for the next outcome on this matrix."""
    plan = SearchPlan(Inputs(dataset, prefix="run"), SearchParameters(**parameters))
    known = {} if known is None else known
    state = dict(known)
    with one_blas_thread():
        for stage in plan.stages:
            if stage.name not in state:
                run_stage(stage, state)
        known |= {name: state[name] for name in WITHOUT_OUTCOME if name in state}
        return plan.result(state)
