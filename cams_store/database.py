"""Transactions that behave alike on SQLite and PostgreSQL, and outlast a restart of the latter."""

import time
from collections.abc import Callable
from copy import copy
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from cams_store.errors import StorageUnavailable
from cams_store.settings import Settings
from cams_store.sqlite import SqliteFile, is_full
from cams_store.tables import Record

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Now(FunctionElement[float]):
    """The database's clock, which is the only one that leases trust."""

    type = sa.Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _postgresql_now(*_: Any, **__: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


def is_outage(error: BaseException) -> bool:
    """Whether the database is away or busy, rather than the statement wrong."""
    return isinstance(error, sa.exc.OperationalError | sa.exc.TimeoutError) or (
        isinstance(error, sa.exc.DBAPIError) and error.connection_invalidated
    )


class Database:
    """Connections commit each statement by itself; `write` opens a transaction.

    Work is tried again after an outage, for `patience` seconds. The first try may have committed
    unseen, so whatever is passed in must be safe to repeat.

    Attributes:
        sqlite: The database's file, or None for PostgreSQL.
    """

    def __init__(self, settings: Settings, patience: float, connections: int) -> None:
        self.patience = patience
        file = settings.database_file
        self.engine = sa.create_engine(
            settings.database_url,
            isolation_level="AUTOCOMMIT",
            skip_autocommit_rollback=True,
            hide_parameters=True,
            pool_size=connections,
            max_overflow=0,
            pool_use_lifo=True,
            connect_args={"timeout": 30}
            if file
            # Behind a pooler, the next statement may go to a backend that never prepared it.
            else {"connect_timeout": 5, "tcp_user_timeout": 30_000, "prepare_threshold": None},
        )
        self.sqlite = SqliteFile(file, self.engine) if file else None
        # SQLite loses concurrent updates unless a writer takes the lock before it reads.
        # On PostgreSQL, a process frozen in mid-transaction must not keep its row locks.
        self._begin = (
            "BEGIN IMMEDIATE"
            if self.sqlite
            else "BEGIN; SET LOCAL idle_in_transaction_session_timeout = "
            f"{round(settings.lease_seconds * 1000)}"
        )

    def run(
        self,
        work: Callable[Concatenate[sa.Connection, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Call `work` with a connection outside any transaction: for reads and single writes."""
        deadline = time.monotonic() + self.patience
        pause = 0.0  # A pooled connection that died with a restart is replaced at once.
        times_full = 0
        while True:
            try:
                with self.engine.connect() as connection:
                    return work(connection, *args, **kwargs)
            except sa.exc.SQLAlchemyError as error:
                if self.sqlite and is_full(error):
                    if not self.sqlite.make_room(times_full):
                        raise StorageUnavailable from error
                    times_full += 1
                    continue
                if not is_outage(error) or (pause and time.monotonic() + pause > deadline):
                    raise
            time.sleep(pause)
            pause = min(2 * pause + 0.05, 1.0)

    def write(
        self,
        work: Callable[Concatenate[sa.Connection, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Call `work` with a connection inside one transaction."""

        def transaction(connection: sa.Connection) -> Result:
            connection.exec_driver_sql(self._begin)
            try:
                result = work(connection, *args, **kwargs)
                connection.exec_driver_sql("COMMIT")
            except BaseException:
                self._roll_back(connection)
                raise
            return result

        return self.run(transaction)

    @staticmethod
    def _roll_back(connection: sa.Connection) -> None:
        if not connection.invalidated:
            try:
                connection.exec_driver_sql("ROLLBACK")
            except sa.exc.DBAPIError:
                connection.invalidate()

    def check(self) -> None:
        """Raise, without waiting, unless the database answers."""
        impatient = copy(self)
        impatient.patience = 0
        impatient.rows(sa.select(1))

    def rows(self, statement: sa.Executable, **values: Any) -> list[Record]:
        return self.run(lambda connection: list(connection.execute(statement, values)))

    def execute(self, statement: sa.Executable, **values: Any) -> int:
        """Run one statement and return the number of rows that it changed."""
        return self.run(lambda connection: connection.execute(statement, values).rowcount)
