"""Reading a dataset's uploads, or pooling the datasets that it is made of."""

from pathlib import Path
from typing import Any

from cams.reading.assembly.pooling import pool_datasets
from cams.reading.cells import distinct
from cams.reading.columns import describe_columns
from cams.reading.dataset import Dataset
from cams.reading.folders import NamedFile
from cams.reading.options import ReadOptions
from cams.reading.read import read_dataset
from cams_core.errors import InputError, validated
from cams_store.errors import NotFound
from cams_store.records import find
from cams_store.store import Store
from cams_store.tables import Record, datasets, files, jobs
from cams_store.uploads import file_key


def read_uploads(store: Store, job: Record, folder: Path) -> dict[str, Any]:
    """Save the dataset in `folder`, and return what the API shows of it."""
    dataset = _pooled(store, job) if "datasets" in job.parameters else _read(store, job)
    dataset.save(folder)
    return {
        "reading": dataset.reading.model_dump(mode="json"),
        "columns": [column.model_dump(mode="json") for column in describe_columns(dataset)],
        "gene_sets": len(dataset.gene_sets),
    }


def _pooled(store: Store, job: Record) -> Dataset:
    try:
        ids = job.parameters["datasets"]
        names = [store.database.run(find, datasets, job.project_id, one).name for one in ids]
        parts = list(map(store.cache.dataset, ids))
    except NotFound:
        raise InputError("One of the datasets was deleted before they were pooled.") from None
    readings = store.database.rows(jobs.select().where(jobs.c.id.in_(ids)))
    # A designed experiment's repeated samples are no surplus.
    designed = any(row.parameters["options"].get("keep_samples") == "all" for row in readings)
    options = ReadOptions(keep_samples="all" if designed else "auto")
    return pool_datasets(dict(zip(distinct(names), parts, strict=True)), options)


def _read(store: Store, job: Record) -> Dataset:
    with store.cache.scratch(job.id) as scratch:

        def fetch(role: str) -> list[NamedFile]:
            fetched = []
            for file_id in job.parameters["files"].get(role, []):
                file = store.database.run(find, files, job.project_id, file_id)
                path = scratch / file.id / file.name.rpartition("/")[2]  # Messages name it.
                store.blobs.fetch(file_key(file.id), path, file.sha256)
                fetched.append(NamedFile(path, file.name, found="/" in file.name))
            return fetched

        return read_dataset(
            fetch("expression_file"),
            fetch("clinical_file"),
            fetch("annotation_file"),
            validated(ReadOptions, job.parameters["options"]),
            next(iter(fetch("gene_sets_file")), None),
        )
