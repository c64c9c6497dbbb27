"""Bringing a database up to this release."""

from importlib.resources import files

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from cams_core.errors import InputError
from cams_store.database import Database
from cams_store.errors import StorageUnavailable

_MIGRATION_LOCK = 0xCA35


def migrate(database: Database) -> None:
    """Apply the missing migrations. Several processes may do so at once."""
    config = Config()
    config.set_main_option("script_location", str(files("cams_migrations")).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}

    def upgrade(connection: sa.Connection) -> None:
        if not database.sqlite:
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        if not set(MigrationContext.configure(connection).get_current_heads()) <= known:
            raise InputError("A newer release of CAMS wrote this database. Upgrade CAMS to use it.")
        config.attributes["connection"] = connection
        command.upgrade(config, "head")

    try:
        database.write(upgrade)
    except StorageUnavailable:
        raise InputError("The database's disk is full. Make room on it, and try again.") from None
    except sa.exc.OperationalError as error:
        reason = str(error.orig).splitlines()[0]
        raise InputError(f"The database of CAMS_DATABASE_URL cannot be used: {reason}") from None
