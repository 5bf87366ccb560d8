"""Lets a run's small writes share a transaction, since a trip to the database costs more than they do."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

from .database import Database, Dialect, Sql, T


class Batch:
    """One run's view of a `Database`. What is given to `later` is stored, in order, with the next transaction.

    So whatever a transaction stores, all that the run wrote before it is stored too.
    """

    def __init__(self, database: Database) -> None:
        self.database = database
        self.dialect: Dialect = database.dialect
        self._waiting: list[Callable[[Sql], object]] = []
        self._carrying = asyncio.Lock()

    def later(self, write: Callable[[Sql], object]) -> None:
        """`write` must do no harm if it is stored twice, as it may be after a cancellation."""
        self._waiting.append(write)

    async def flush(self) -> None:
        if self._waiting:
            await self.transact(lambda sql: None, write=False)

    async def transact(self, work: Callable[[Sql], T], *, write: bool = True) -> T:
        if not self._waiting:
            return await self.database.transact(work, write=write)
        async with self._carrying:
            earlier = list(self._waiting)

            def together(sql: Sql) -> T:
                for each in earlier:
                    each(sql)
                return work(sql)

            result = await self.database.transact(together, write=write or bool(earlier))
            del self._waiting[: len(earlier)]  # only now, so that no other transaction overtakes them
            return result

    def lease(self, name: str) -> AbstractAsyncContextManager[bool]:
        return self.database.lease(name)

    async def leased(self, name: str) -> bool:
        return await self.database.leased(name)

    async def close(self) -> None:
        await self.flush()
