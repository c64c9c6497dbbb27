"""Reading a dataset's uploads."""

from pathlib import Path
from typing import Any

from cams.reading.columns import describe_columns
from cams.reading.folders import NamedFile
from cams.reading.options import ReadOptions
from cams.reading.read import read_dataset
from cams_core.errors import validated
from cams_store.records import find
from cams_store.store import Store
from cams_store.tables import Record, files
from cams_store.uploads import file_key


def read_uploads(store: Store, job: Record, folder: Path) -> dict[str, Any]:
    """Save the dataset in `folder`, and return what the API shows of it."""
    with store.cache.scratch(job.id) as scratch:

        def fetch(role: str) -> list[NamedFile]:
            fetched = []
            for file_id in job.parameters["files"].get(role, []):
                file = store.database.run(find, files, job.project_id, file_id)
                path = scratch / file.id / file.name.rpartition("/")[2]  # Messages name it.
                store.blobs.fetch(file_key(file.id), path, file.sha256)
                fetched.append(NamedFile(path, file.name, found="/" in file.name))
            return fetched

        dataset = read_dataset(
            fetch("expression_file"),
            fetch("clinical_file"),
            next(iter(fetch("annotation_file")), None),
            validated(ReadOptions, job.parameters["options"]),
            next(iter(fetch("gene_sets_file")), None),
        )
        dataset.save(folder)
    return {
        "reading": dataset.reading.model_dump(mode="json"),
        "columns": [column.model_dump(mode="json") for column in describe_columns(dataset)],
        "gene_sets": len(dataset.gene_sets),
    }
