"""`cams project` and `cams key`. They work on the database, so they run where the server does."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from cams_cli.repeats import StrictGroup
from cams_cli.server import DataDir, opened_store

if TYPE_CHECKING:
    from cams_store.store import Store

commands = typer.Typer()
project = typer.Typer(
    cls=StrictGroup, help="Manage a server's projects and quotas.", no_args_is_help=True
)
key = typer.Typer(cls=StrictGroup, help="Manage a project's API keys.", no_args_is_help=True)
commands.add_typer(project, name="project")
commands.add_typer(key, name="key")

ProjectName = Annotated[str, typer.Argument(metavar="PROJECT", help="The project's name.")]


def _project_id(store: "Store", name: str) -> str:
    from cams_core.errors import InputError
    from cams_store.tables import projects

    for row in store.database.rows(projects.select().where(projects.c.name == name)):
        return row.id
    raise InputError(f"There is no project named {name!r}. `cams project list` shows them.")


@project.command("create")
def create_project(name: ProjectName, data_dir: DataDir = None) -> None:
    """Create a project."""
    from cams_store import projects, tables

    with opened_store(data_dir) as store:
        store.database.write(projects.create_project, tables.new_id(), name, {})
    print(f"Created. Now give it a key: cams key create {name} NAME")


@project.command("list")
def list_projects(data_dir: DataDir = None) -> None:
    """List the projects, with their usage and quotas."""
    from cams_store.projects import quotas_of, usage_of
    from cams_store.tables import projects

    with opened_store(data_dir) as store:
        print("name\tid\tstorage_bytes\tqueued_jobs\trequests_per_minute\tjob_seconds")
        for row in store.database.rows(projects.select().order_by(projects.c.name)):
            used = store.database.run(usage_of, row.id).model_dump()
            quotas = [
                f"{used[name]} of {limit}" if name in used else limit
                for name, limit in quotas_of(row.quotas, store.settings)
            ]
            print(row.name, row.id, *quotas, sep="\t")


@project.command("quota")
def set_quotas(
    name: ProjectName,
    storage_bytes: Annotated[int | None, typer.Option(min=0)] = None,
    queued_jobs: Annotated[int | None, typer.Option(min=0)] = None,
    requests_per_minute: Annotated[int | None, typer.Option(min=1)] = None,
    job_seconds: Annotated[int | None, typer.Option(min=0)] = None,
    data_dir: DataDir = None,
) -> None:
    """Set a project's quotas."""
    from cams_store.projects import Quotas, change_quotas, quotas_of

    given = (storage_bytes, queued_jobs, requests_per_minute, job_seconds)
    changes = {
        quota: value
        for quota, value in zip(Quotas.model_fields, given, strict=True)
        if value is not None
    }
    with opened_store(data_dir) as store:
        row = store.database.write(change_quotas, _project_id(store, name), changes)
        print(quotas_of(row.quotas, store.settings))


@key.command("create")
def create_key(
    project_name: ProjectName,
    name: Annotated[str, typer.Argument(help="Who or what will use the key.")],
    read_only: Annotated[bool, typer.Option("--read-only", help="It can change nothing.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Create a key and print its token, which cannot be shown again."""
    from cams_store import keys

    with opened_store(data_dir) as store:
        print(keys.create_key(store.database, _project_id(store, project_name), name, read_only)[1])


@key.command("list")
def list_keys(project_name: ProjectName, data_dir: DataDir = None) -> None:
    """List a project's keys."""
    from cams_store.tables import keys

    with opened_store(data_dir) as store:
        own = keys.select().where(keys.c.project_id == _project_id(store, project_name))
        print("id\tname\trights\tcreated")
        for row in store.database.rows(own.order_by(keys.c.created_at)):
            rights = "revoked" if row.revoked_at else "read" if row.read_only else "read, write"
            created = datetime.fromtimestamp(row.created_at, UTC).date()
            print(row.id, row.name, rights, created, sep="\t")


@key.command("revoke")
def revoke_key(project_name: ProjectName, key_id: str, data_dir: DataDir = None) -> None:
    """Revoke a key at once."""
    from cams_store import keys

    with opened_store(data_dir) as store:
        store.database.write(keys.revoke_key, _project_id(store, project_name), key_id)
    print("Revoked.")
