"""The one storage interface: short transactions of portable SQL, run off the event loop."""

import functools
from collections.abc import Callable, Coroutine, Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Concatenate, Literal, ParamSpec, Protocol, TypeVar

from ..errors import StorageError

Row = dict[str, Any]
Dialect = Literal["sqlite", "postgres"]
P = ParamSpec("P")
T = TypeVar("T")

EVICTED = "The lease has gone to another worker."
"""The message with which a lease's holder is cancelled."""


class Outage(StorageError):
    """The connection to the database was lost. A transaction that was committing may or may not have been stored."""


class Unreachable(Outage):
    """An outage in which nothing was stored, so the same work can be tried again."""


class Sql(Protocol):
    """One open transaction. Statements mark their parameters with `?`."""

    dialect: Dialect

    @property
    def connection(self) -> Any:
        """The driver's own, for a library that is to write in this transaction."""
        ...

    def execute(self, statement: str, *parameters: Any) -> int:
        """Run a statement, and return how many rows it changed."""
        ...

    def script(self, statements: str) -> None: ...

    def many(self, statement: str, rows: Iterable[Sequence[Any]]) -> None: ...

    def rows(self, statement: str, *parameters: Any) -> list[Row]: ...

    def row(self, statement: str, *parameters: Any) -> Row | None: ...

    def lock(self, name: str) -> None:
        """Wait for other transactions that locked `name`. Needed before a write that depends on a read."""
        ...


class Database(Protocol):
    dialect: Dialect

    async def transact(self, work: Callable[[Sql], T], *, write: bool = True) -> T:
        """Run `work` in one transaction, on a worker thread. Raises `StorageError` if the database fails."""
        ...

    def lease(self, name: str) -> AbstractAsyncContextManager[bool]:
        """Hold `name` against every other holder, if it is free. A dead process's leases are free at once."""
        ...

    async def leased(self, name: str) -> bool: ...

    async def close(self) -> None: ...


class Table:
    """A base for classes whose methods are transactions."""

    def __init__(self, database: Database) -> None:
        self.database = database


class ThreadTable(Table):
    """A `Table` that sees one thread's rows."""

    def __init__(self, database: Database, thread: str) -> None:
        super().__init__(database)
        self.thread = thread


S = TypeVar("S", bound=Table)


def writes(method: Callable[Concatenate[S, Sql, P], T]) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    """Turn `def method(self, sql, …)` into `async def method(self, …)`, run as one transaction."""
    return _transaction(method, write=True)


def reads(method: Callable[Concatenate[S, Sql, P], T]) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    """As `writes`, for a method that changes nothing and so never waits for a writer."""
    return _transaction(method, write=False)


def _transaction(
    method: Callable[Concatenate[S, Sql, P], T], *, write: bool
) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    @functools.wraps(method)
    async def run(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self.database.transact(lambda sql: method(self, sql, *args, **kwargs), write=write)

    return run
