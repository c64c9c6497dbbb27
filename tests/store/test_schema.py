from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from cams_core.errors import InputError
from cams_store.projects import DEFAULT_PROJECT, find_project
from cams_store.schema import migrate
from cams_store.tables import metadata, projects


def test_migrations_build_the_declared_schema(store):
    def differences(connection):
        options = {"compare_type": True, "compare_server_default": True}
        return compare_metadata(MigrationContext.configure(connection, opts=options), metadata)

    assert store.database.run(differences) == []
    inspector = sa.inspect(store.database.engine)
    for table in metadata.sorted_tables:  # Alembic does not compare these.
        built = inspector.get_pk_constraint(table.name)["constrained_columns"]
        assert built == [column.name for column in table.primary_key]


def test_migrating_again_changes_nothing(store):
    migrate(store.database)
    assert [project.id for project in store.database.rows(projects.select())] == [DEFAULT_PROJECT]


def test_a_newer_database_is_refused(store):
    store.database.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="newer release"):
        migrate(store.database)


def test_concurrent_updates_are_all_kept(store):
    def add_one(connection):
        count = find_project(connection, DEFAULT_PROJECT, lock=True).quotas.get("count", 0)
        connection.execute(projects.update().values(quotas={"count": count + 1}))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: store.database.write(add_one), range(100)))
    assert store.database.run(find_project, DEFAULT_PROJECT).quotas == {"count": 100}


def test_a_failed_transaction_leaves_nothing(store):
    def rename_and_fail(connection):
        connection.execute(projects.update().values(name="renamed"))
        raise KeyError

    with pytest.raises(KeyError):
        store.database.write(rename_and_fail)
    assert store.database.run(find_project, DEFAULT_PROJECT).name == "default"
