from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Depends

from cams_api.access import CallerDep, StoreDep
from cams_api.datasets.schemas import DatasetChange, NewDataset, NewPool, StoredDataset
from cams_api.fields import IdempotencyKey, WithJobs
from cams_api.jobs.endpoints import dependent_jobs
from cams_api.jobs.schemas import Deletion
from cams_api.paging import Page, PagingDep
from cams_store import deletion
from cams_store.errors import NotFound
from cams_store.records import is_id, rename
from cams_store.submissions import submit_dataset, submit_pool
from cams_store.tables import datasets, jobs

router = APIRouter(prefix="/datasets", tags=["datasets"])

_DATASETS = sa.select(datasets, jobs.c.state, jobs.c.error, jobs.c.parameters).join_from(
    datasets, jobs, jobs.c.id == datasets.c.id
)


@router.post("", status_code=202)
def create_dataset(
    store: StoreDep, caller: CallerDep, new: NewDataset, idempotency_key: IdempotencyKey = None
) -> StoredDataset:
    """Have a worker read uploads as one cohort. To read them differently, create another."""
    options = new.options.model_dump(mode="json", exclude_unset=True)
    dataset_id = submit_dataset(
        store, caller.project_id, new.name, new.file_ids(), options, idempotency_key
    )
    return get_dataset(store, caller, dataset_id)


@router.post("/pool", status_code=202)
def pool_datasets(
    store: StoreDep, caller: CallerDep, new: NewPool, idempotency_key: IdempotencyKey = None
) -> StoredDataset:
    """Have a worker make one dataset of several, each of which is a study under its name."""
    dataset_id = submit_pool(store, caller.project_id, new.name, new.datasets, idempotency_key)
    return get_dataset(store, caller, dataset_id)


@router.get("")
def list_datasets(store: StoreDep, caller: CallerDep, paging: PagingDep) -> Page[StoredDataset]:
    """The project's datasets, newest first."""
    own = _DATASETS.where(datasets.c.project_id == caller.project_id)
    rows, token = paging.newest_first(store, datasets, own)
    return Page(items=[StoredDataset.of(row) for row in rows], next_page_token=token)


@router.get("/{dataset_id}")
def get_dataset(store: StoreDep, caller: CallerDep, dataset_id: str) -> StoredDataset:
    """The dataset's state, how it was read, and its clinical columns."""
    query = _DATASETS.where(datasets.c.project_id == caller.project_id, datasets.c.id == dataset_id)
    for row in store.database.rows(query) if is_id(dataset_id) else ():
        return StoredDataset.of(row)
    raise NotFound("dataset")


DatasetDep = Annotated[StoredDataset, Depends(get_dataset)]


@router.patch("/{dataset_id}")
def rename_dataset(
    store: StoreDep, caller: CallerDep, dataset: DatasetDep, change: DatasetChange
) -> StoredDataset:
    """Give the dataset another name."""
    store.database.write(rename, datasets, dataset.id, change.name)
    return get_dataset(store, caller, dataset.id)


@router.get("/{dataset_id}/deletion")
def preview_dataset_deletion(store: StoreDep, caller: CallerDep, dataset: DatasetDep) -> Deletion:
    """What would go with the dataset, and where its data would stay. Nothing is deleted."""
    return Deletion(
        jobs=dependent_jobs(store, dataset.id),
        files=store.database.run(deletion.own_files, dataset.id),
        kept_by=store.database.run(deletion.keepers, caller.project_id, dataset.id),
    )


@router.delete("/{dataset_id}", status_code=204)
def delete_dataset(
    store: StoreDep, caller: CallerDep, dataset_id: str, with_jobs: WithJobs = False
) -> None:
    """Delete the dataset, all cached copies, and the uploads that no other dataset uses."""
    deletion.delete_dataset(store, caller.project_id, dataset_id, with_jobs)
