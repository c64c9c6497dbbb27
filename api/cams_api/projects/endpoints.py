from fastapi import APIRouter, Depends

from cams_api.access import StoreDep, administrator_only
from cams_api.paging import Page, PagingDep
from cams_api.projects.schemas import IssuedKey, Key, NewKey, NewProject, Project, ProjectChanges
from cams_store import keys, projects, tables

router = APIRouter(
    prefix="/projects", tags=["administration"], dependencies=[Depends(administrator_only)]
)


@router.post("", status_code=201)
def create_project(store: StoreDep, new: NewProject) -> Project:
    """Create a project. It is of no use until it has a key."""
    quotas = new.quotas.model_dump(exclude_none=True)
    row = store.database.write(projects.create_project, tables.new_id(), new.name, quotas)
    return Project.of(store, row)


@router.get("")
def list_projects(store: StoreDep, paging: PagingDep) -> Page[Project]:
    """All projects, newest first."""
    rows, token = paging.newest_first(store, tables.projects, tables.projects.select())
    return Page(items=[Project.of(store, row) for row in rows], next_page_token=token)


@router.get("/{project_id}")
def get_project(store: StoreDep, project_id: str) -> Project:
    """A project's quotas and what it uses of them."""
    return Project.of(store, store.database.run(projects.find_project, project_id))


@router.patch("/{project_id}")
def change_project(store: StoreDep, project_id: str, changes: ProjectChanges) -> Project:
    """Change a project's quotas."""
    quotas = changes.quotas.model_dump(exclude_unset=True)
    return Project.of(store, store.database.write(projects.change_quotas, project_id, quotas))


@router.post("/{project_id}/keys", status_code=201)
def create_key(store: StoreDep, project_id: str, new: NewKey) -> IssuedKey:
    """Create a key. Its token is shown this once."""
    row, token = keys.create_key(store.database, project_id, new.name, new.read_only)
    return IssuedKey(**row._asdict(), token=token)


@router.get("/{project_id}/keys")
def list_keys(store: StoreDep, project_id: str, paging: PagingDep) -> Page[Key]:
    """A project's keys, the revoked ones too."""
    store.database.run(projects.find_project, project_id)
    return paging.of_project(store, tables.keys, project_id, Key.model_validate)


@router.delete("/{project_id}/keys/{key_id}", status_code=204)
def revoke_key(store: StoreDep, project_id: str, key_id: str) -> None:
    """Revoke a key at once, with the browser sessions that it opened."""
    store.database.write(keys.revoke_key, project_id, key_id)
