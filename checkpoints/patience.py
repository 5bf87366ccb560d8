"""Waiting for a database that is out of reach, so that a run loses nothing to an outage."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager

from .database import Database, Dialect, Sql, T, Unreachable

_FIRST_WAIT, _LONGEST_WAIT = 0.1, 2


async def patiently(work: Callable[[], Awaitable[T]], *outages: type[BaseException]) -> T:
    """Do `work` again after each of these errors, unless this task is being cancelled and must let go."""
    wait = _FIRST_WAIT
    while True:
        try:
            return await work()
        except outages:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
        await asyncio.sleep(wait)
        wait = min(wait * 2, _LONGEST_WAIT)


class PatientDatabase:
    """A `Database` whose transactions wait for as long as it is down."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.dialect: Dialect = database.dialect

    async def transact(self, work: Callable[[Sql], T], *, write: bool = True) -> T:
        return await patiently(lambda: self._database.transact(work, write=write), Unreachable)

    def lease(self, name: str) -> AbstractAsyncContextManager[bool]:
        return self._database.lease(name)

    async def leased(self, name: str) -> bool:
        return await patiently(lambda: self._database.leased(name), Unreachable)

    async def close(self) -> None:
        await self._database.close()
