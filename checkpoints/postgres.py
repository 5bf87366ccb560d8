"""The storage interface on PostgreSQL, which the workers of a deployment share."""

import asyncio
import functools
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, contextmanager, suppress
from typing import Any

import psycopg
from psycopg import errors
from psycopg.rows import dict_row
from psycopg.types.numeric import FloatLoader

from ..errors import StorageError
from .database import Dialect, Outage, Row, Sql, T, Unreachable
from .migrations import is_current, migrate
from .postgres_leases import Leases, lock_key

# Not `retinue`: a role of that name would find the schema on its search path, and the server's tables would land in it.
SCHEMA = "retinue_data"

_ATTEMPTS = 3
_TYPES = {" BLOB": " BYTEA", " INTEGER PRIMARY KEY AUTOINCREMENT": " BIGSERIAL PRIMARY KEY"}
_MARK = re.compile(r"'[^']*'|--.*|\?")
# Both ends notice within half a minute that the other's machine has gone, which frees its leases.
_OUR_END = {"connect_timeout": 10, "keepalives_idle": 10, "keepalives_interval": 3, "tcp_user_timeout": 15_000}
_THEIR_END = "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 3; SET tcp_keepalives_count = 5"
# The server's checkpoints are wherever its role's path leads, and pgvector is in `public`.
_SEARCH_PATH = (
    "SELECT set_config('search_path', "
    "concat_ws(', ', quote_ident($1), NULLIF(current_setting('search_path'), ''), 'public'), false)"
)

Connection = psycopg.Connection[Row]


class PostgresDatabase:
    """Connects on first use. Each worker thread has one connection, and all leases share one more."""

    dialect: Dialect = "postgres"

    def __init__(self, url: str, *, schema: str = SCHEMA, connections: int = 8) -> None:
        self._url, self._schema = url, schema
        self._workers = ThreadPoolExecutor(connections, thread_name_prefix="retinue-postgres")
        self._connections: dict[int, Connection] = {}
        self._leases = Leases(self._connect, schema)
        self._migrating, self._migrated = threading.Lock(), False

    async def transact(self, work: Callable[[Sql], T], *, write: bool = True) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._workers, self._transact, work, write)

    def lease(self, name: str) -> AbstractAsyncContextManager[bool]:
        return self._leases.hold(name)

    async def leased(self, name: str) -> bool:
        return await self.transact(lambda sql: self._leases.is_held(sql, name), write=False)

    def demands_password(self) -> bool:
        """Blocks, on a connection of its own."""
        with self._connect() as connection:
            return connection.pgconn.used_password

    async def close(self) -> None:
        def close() -> None:
            self._workers.shutdown()
            self._leases.close()
            while self._connections:
                self._connections.popitem()[1].close()

        await asyncio.to_thread(close)

    def _transact(self, work: Callable[[Sql], T], write: bool) -> T:
        """Tries again after a deadlock, or a connection lost before the commit: nothing was stored then."""
        attempt = 0
        with _explained():
            while True:
                connection, committing, attempt = self._connection(), False, attempt + 1
                sql = _Transaction(connection, self._schema)
                try:
                    if not write:
                        return work(sql)
                    with connection.transaction():
                        result, committing = work(sql), True
                    return result
                except psycopg.OperationalError as error:
                    passing = isinstance(error, errors.DeadlockDetected) or connection.broken
                    if passing and not committing and attempt < _ATTEMPTS:
                        continue
                    if connection.broken:
                        raise (Outage if committing else Unreachable)(_unusable(error)) from error
                    raise

    def _connection(self) -> Connection:
        connection = self._connections.get(threading.get_ident())
        if connection is None or connection.closed:
            self._leases.confirm()  # or after an outage, a run that another worker has taken could make one more step
            connection = self._connections[threading.get_ident()] = self._connect()
        if not self._migrated:
            with self._migrating:
                self._migrate(connection)
        return connection

    def _connect(self) -> Connection:
        with _explained(Unreachable):
            connection = Connection.connect(
                self._url,
                autocommit=True,
                row_factory=dict_row,
                cursor_factory=psycopg.RawCursor[Row],
                client_encoding="utf8",
                application_name="retinue",
                **_OUR_END,  # pyright: ignore[reportArgumentType]
            )
            connection.adapters.register_loader("numeric", _Number)
            connection.execute(_THEIR_END.encode())
            connection.execute(_SEARCH_PATH, [self._schema])
            return connection

    def _migrate(self, connection: Connection) -> None:
        sql = _Transaction(connection, self._schema)
        if not (self._migrated or is_current(sql)):
            with connection.transaction():
                sql.execute("SELECT pg_advisory_xact_lock(?)", lock_key("setting up"))  # extensions have no one schema
                sql.execute(f'CREATE SCHEMA IF NOT EXISTS "{self._schema}"')
                try:
                    sql.execute("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
                except (errors.FeatureNotSupported, errors.UndefinedFile, errors.InsufficientPrivilege):
                    raise StorageError(
                        "This database lacks pgvector; install it, and run `CREATE EXTENSION vector` as a superuser."
                    ) from None
                migrate(sql)
        self._migrated = True


class _Number(FloatLoader):
    """A sum of integers is `numeric` here and an integer on SQLite."""

    def load(self, data: Any) -> float:
        with suppress(ValueError):
            return int(bytes(data))
        return super().load(data)


class _Transaction:
    dialect: Dialect = "postgres"

    def __init__(self, connection: Connection, schema: str) -> None:
        self.connection, self._schema = connection, schema

    def execute(self, statement: str, *parameters: Any) -> int:
        return self._run(statement, parameters).rowcount

    def script(self, statements: str) -> None:
        for ours, theirs in _TYPES.items():
            statements = statements.replace(ours, theirs)
        self.connection.execute(statements.encode(), prepare=False)

    def many(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        self.connection.cursor().executemany(_numbered(statement), map(_storable, rows))

    def rows(self, statement: str, *parameters: Any) -> list[Row]:
        return self._run(statement, parameters).fetchall()

    def row(self, statement: str, *parameters: Any) -> Row | None:
        return self._run(statement, parameters).fetchone()

    def lock(self, name: str) -> None:
        self._run("SELECT pg_advisory_xact_lock(?)", [lock_key(self._schema, "transaction", name)])

    def _run(self, statement: str, parameters: Sequence[Any]) -> psycopg.Cursor[Row]:
        return self.connection.execute(_numbered(statement), _storable(parameters))


@functools.lru_cache(1024)
def _numbered(statement: str) -> bytes:
    numbers = iter(range(1, len(statement)))
    return _MARK.sub(lambda found: f"${next(numbers)}" if found[0] == "?" else found[0], statement).encode()


def _storable(parameters: Sequence[Any]) -> list[Any]:
    """PostgreSQL's text holds no NUL, and the schema's flags are integers."""
    return [
        each.replace("\0", "\ufffd") if isinstance(each, str) else int(each) if isinstance(each, bool) else each
        for each in parameters
    ]


@contextmanager
def _explained(unusable: type[StorageError] = StorageError) -> Iterator[None]:
    try:
        yield
    except (errors.DiskFull, errors.ReadOnlySqlTransaction, errors.InsufficientPrivilege) as error:
        raise StorageError(f"PostgreSQL cannot store this ({_cause(error)}); mend that, and resume.") from error
    except psycopg.OperationalError as error:
        raise unusable(_unusable(error)) from error
    except psycopg.ProgrammingError as error:
        if error.sqlstate is None and "connection info" in str(error):  # its words repeat the password
            raise StorageError("DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/NAME.") from None
        raise


def _unusable(error: psycopg.Error) -> str:
    return f"PostgreSQL cannot be used ({_cause(error)}); check it and DATABASE_URL."


def _cause(error: psycopg.Error) -> str:
    return str(error).partition("\n")[0].strip().rstrip(".")
