"""Leases as PostgreSQL's session locks, which end with their process. A process holds all of its on one connection."""

import asyncio
import hashlib
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress

import psycopg

from ..errors import StorageError
from .database import EVICTED, Row, Sql, Unreachable

_LOOK_SECONDS = 1
_IS_HELD = (
    "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND granted AND objsubid = 1 AND classid::bigint = ? "
    "AND objid::bigint = ? AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)

Evict = Callable[[], object]


def lock_key(*names: str) -> int:
    return int.from_bytes(hashlib.blake2b(repr(names).encode(), digest_size=8).digest()) >> 1


class Leases:
    """If the connection breaks, the leases are taken again. A holder whose lease has gone to another is cancelled."""

    def __init__(self, connect: Callable[[], psycopg.Connection[Row]], schema: str) -> None:
        self._connect, self._schema = connect, schema
        self._connection: psycopg.Connection[Row] | None = None
        self._held: dict[int, Evict] = {}
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="retinue-leases")  # alone touches the two above
        self._closed = threading.Event()
        self._keeper = threading.Thread(target=self._keep, name="retinue-lease-keeper", daemon=True)

    @asynccontextmanager
    async def hold(self, name: str) -> AsyncIterator[bool]:
        key, loop, task = lock_key(self._schema, "lease", name), asyncio.get_running_loop(), asyncio.current_task()
        assert task is not None

        def evict() -> None:
            loop.call_soon_threadsafe(task.cancel, EVICTED)

        try:
            yield await loop.run_in_executor(self._worker, self._take, key, evict)
        finally:  # also after a cancellation in mid-take, which the worker sees through
            if not self._closed.is_set():
                await asyncio.shield(loop.run_in_executor(self._worker, self._give_up, key, evict))

    def confirm(self) -> None:
        """Blocks until each lease is known to be still ours, or its holder has been told to stop."""
        if self._held:
            self._worker.submit(self._ask, b"SELECT true AS done").result()

    def is_held(self, sql: Sql, name: str) -> bool:
        return sql.row(_IS_HELD, *divmod(lock_key(self._schema, "lease", name), 1 << 32)) is not None

    def close(self) -> None:
        self._closed.set()
        self._worker.shutdown()
        if self._connection:
            self._connection.close()

    def _take(self, key: int, evict: Evict) -> bool:
        if self._keeper.ident is None:
            self._keeper.start()
        # A session may take its own lock twice, so holders in this process are told apart here.
        if taken := key not in self._held and self._ask(b"SELECT pg_try_advisory_lock($1) AS done", key):
            self._held[key] = evict
        return taken

    def _give_up(self, key: int, evict: Evict) -> None:
        if self._held.get(key) is evict:
            del self._held[key]
            with suppress(StorageError):  # then it went with the connection
                self._ask(b"SELECT pg_advisory_unlock($1) AS done", key)

    def _keep(self) -> None:
        while not self._closed.wait(_LOOK_SECONDS):
            with suppress(StorageError, RuntimeError):  # the database is down, or this process is ending
                self.confirm()

    def _ask(self, statement: bytes, *parameters: int) -> bool:
        if self._connection:
            with suppress(psycopg.OperationalError):
                return self._connection.execute(statement, parameters).fetchall()[0]["done"]
            if not self._connection.broken:
                raise StorageError("PostgreSQL has no room for more locks; raise `max_locks_per_transaction`.")
        try:
            return self._reconnect().execute(statement, parameters).fetchall()[0]["done"]
        except psycopg.OperationalError as error:
            raise Unreachable("The connection to PostgreSQL keeps breaking; check the server.") from error

    def _reconnect(self) -> psycopg.Connection[Row]:
        self._connection = connection = self._connect()
        lost = b"SELECT key FROM unnest($1::bigint[]) AS key WHERE NOT pg_try_advisory_lock(key)"
        for row in connection.execute(lost, [list(self._held)]).fetchall():
            self._held.pop(row["key"])()
        return connection
