"""The storage interface on one SQLite file, through sqlite-utils, which any number of processes can share."""

import asyncio
import fcntl
import hashlib
import os
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import StorageError, UsageError
from .database import Dialect, Row, Sql, T
from .migrations import is_current, migrate

if TYPE_CHECKING:
    import sqlite_utils

FILE_NAME = "retinue.db"


class SqliteDatabase:
    """Opens the file on first use. One thread owns the connection, so transactions never interleave."""

    dialect: Dialect = "sqlite"

    def __init__(self, home: Path, *, busy_seconds: float = 30) -> None:
        self.path = home / FILE_NAME
        self._busy_seconds = busy_seconds
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="retinue-sqlite")
        self._db: sqlite_utils.Database | None = None

    async def transact(self, work: Callable[[Sql], T], *, write: bool = True) -> T:
        return await self.call(lambda db: _transact(db, work, write=write))

    async def call(self, work: Callable[["sqlite_utils.Database"], T]) -> T:
        """Run `work` on the worker thread, for code that manages its own transactions."""
        return await asyncio.get_running_loop().run_in_executor(self._worker, self._call, work)

    @asynccontextmanager
    async def lease(self, name: str) -> AsyncIterator[bool]:
        # The kernel drops a file lock with its process. The short wait outlasts a look by `leased`.
        taking = asyncio.get_running_loop().run_in_executor(None, self._lock, name, fcntl.LOCK_EX, 0.25)
        try:
            yield await asyncio.shield(taking) is not None
        finally:
            if taking.done():
                _give_up(taking)
            else:  # cancelled, while the thread goes on to take the lock
                taking.add_done_callback(_give_up)

    async def leased(self, name: str) -> bool:
        def look() -> bool:
            if (descriptor := self._lock(name, fcntl.LOCK_SH, 0)) is not None:
                os.close(descriptor)
            return descriptor is None

        return await asyncio.to_thread(look)

    async def shrink(self) -> None:
        """Give the space of deleted rows back to the disk."""
        await self.call(lambda db: db.executescript("PRAGMA incremental_vacuum"))

    async def close(self) -> None:
        if self._db is not None:
            await self.call(lambda db: db.close())
            self._db = None
        self._worker.shutdown(wait=False)

    aclose = close  # for `contextlib.aclosing`

    def _call(self, work: Callable[["sqlite_utils.Database"], T]) -> T:
        try:
            self._db = self._db or self._open()
            return work(self._db)
        except UnicodeEncodeError as error:
            raise UsageError(f"{error.object[:60]!a} is not valid text; give it as UTF-8.") from None
        except sqlite3.Error as error:
            if explanation := self._explain(error):
                raise StorageError(explanation) from error
            raise

    def _open(self) -> "sqlite_utils.Database":
        import sqlite_utils  # slow, unless the command line has imported it without numpy

        self._make_folder(self.path.parent)
        # The standard library's connection, as LangGraph's saver shares it and sqlite-utils may prefer pysqlite3.
        connection = sqlite3.connect(self.path, timeout=self._busy_seconds, isolation_level=None)
        try:
            db = sqlite_utils.Database(connection, execute_plugins=False, recursive_triggers=False)
            current = _transact(db, is_current, write=False)  # refuses a newer format before any write
            if not current:
                db.execute("PRAGMA auto_vacuum = INCREMENTAL")  # takes effect only on a new file
            self._enable_wal(db)
            # A commit survives any crash of the process. Only a power cut can lose the last ones.
            db.execute("PRAGMA synchronous = NORMAL")
            if not current:
                _transact(db, migrate, write=True)
        except BaseException:
            connection.close()
            raise
        return db

    def _enable_wal(self, db: "sqlite_utils.Database") -> None:
        """SQLite does not wait for a busy file here, as when two processes create it at once."""
        deadline = time.monotonic() + self._busy_seconds
        while True:
            try:
                return db.enable_wal()
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    def _lock(self, name: str, mode: int, patience: float) -> int | None:
        folder = self.path.parent / "leases"
        self._make_folder(folder)
        descriptor = os.open(folder / hashlib.sha256(name.encode()).hexdigest()[:32], os.O_CREAT | os.O_RDWR, 0o600)
        deadline = time.monotonic() + patience
        while True:
            try:
                fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
                return descriptor
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    os.close(descriptor)
                    return None
                time.sleep(0.02)

    def _make_folder(self, folder: Path) -> None:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(exist_ok=True)
        except OSError as error:
            raise StorageError(f"{folder} cannot be made ({error.strerror}); set RETINUE_HOME to a folder.") from None

    def _explain(self, error: sqlite3.Error) -> str | None:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                return f"{self.path} cannot be written, as the disk is full or failing; free some space and resume."
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
                return f"{self.path} is locked by another program; close that program and try again."
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                return (
                    f"{self.path} is damaged and was left as it is; restore a back-up, "
                    "or salvage it with the `.recover` command of `sqlite3`."
                )
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
                return f"{self.path} cannot be opened for writing; check its permissions, or set RETINUE_HOME."
        return None


def _give_up(taken: asyncio.Future[int | None]) -> None:
    if not taken.exception() and (descriptor := taken.result()) is not None:
        os.close(descriptor)


def _transact(db: "sqlite_utils.Database", work: Callable[[Sql], T], *, write: bool) -> T:
    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")  # `atomic` cannot take the write lock at the start
    with db.conn:
        return work(_Transaction(db))


class _Transaction:
    dialect: Dialect = "sqlite"

    def __init__(self, db: "sqlite_utils.Database") -> None:
        self._db, self.connection = db, db.conn

    def execute(self, statement: str, *parameters: Any) -> int:
        return self._db.execute(statement, parameters).rowcount

    def script(self, statements: str) -> None:
        self._db.executescript(statements)

    def many(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        self._db.conn.executemany(statement, rows)

    def rows(self, statement: str, *parameters: Any) -> list[Row]:
        cursor = self._db.execute(statement, parameters)  # `query` fails on RETURNING where pysqlite3 is installed
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, values, strict=True)) for values in cursor]

    def row(self, statement: str, *parameters: Any) -> Row | None:
        return next(iter(self.rows(statement, *parameters)), None)

    def lock(self, name: str) -> None:
        """A writing transaction already has the whole file to itself."""
