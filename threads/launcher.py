"""How a scheduler starts a firing's thread, and the way that it does so on one machine."""

import asyncio
from decimal import Decimal
from pathlib import Path
from typing import Any, Protocol

from ..checkpoints.database import Database
from ..checkpoints.schedules import Schedule
from ..checkpoints.threads import Thread, Threads
from ..config.loading import load_settings
from ..errors import UsageError
from ..settings import Settings
from . import watchdog


class Launcher(Protocol):
    """A method that cannot do as asked raises `UsageError`, or `BusyError` if it can later."""

    async def new_thread(self, user: str) -> str: ...

    async def settings(self, user: str, thread: str) -> Settings: ...

    async def schedule_settings(self, schedule: Schedule) -> Settings: ...

    async def start(self, schedule: Schedule, thread: str, money: Decimal) -> None:
        """Start the schedule's goal with a budget of at most `money`. The run must outlive the scheduler."""
        ...

    async def is_at_work(self, user: str, thread: str) -> bool:
        """Whether the thread runs, or will without the scheduler's help."""
        ...

    async def resume(self, thread: Thread) -> None: ...

    async def give_up(self, thread: Thread, reason: str) -> None: ...


class LocalLauncher:
    """Each firing is a detached run. The graph is imported only for one, as the system's timer looks every minute."""

    def __init__(self, home: Path, database: Database) -> None:
        self._home, self._threads = home, Threads(database)

    async def new_thread(self, user: str) -> str:
        from .runner import new_thread_id

        return new_thread_id()

    async def settings(self, user: str, thread: str) -> Settings:
        stored = await self._threads.find(thread, user)
        own = {name: stored.settings.get(name) for name in ("secrets", "notify_on")} if stored else {}
        workspace = stored.settings["workspace"] if stored else self._home
        return await asyncio.to_thread(load_settings, home=self._home, workspace=workspace, **own)

    async def schedule_settings(self, schedule: Schedule) -> Settings:
        return await asyncio.to_thread(load_settings, **self._given(schedule))

    async def start(self, schedule: Schedule, thread: str, money: Decimal) -> None:
        from .background import detach, not_passed_on
        from .runner import open_thread

        settings = await self.schedule_settings(schedule)
        if "base_url" in await asyncio.to_thread(not_passed_on, settings, schedule.settings):
            raise UsageError("Your settings now name an endpoint in place of this schedule's `base_url`; add it again.")
        usual = await asyncio.to_thread(load_settings, home=self._home, workspace=settings.workspace)
        if missing := sorted({*settings.secrets} - {*usual.secrets} - settings.environment.keys()):
            raise UsageError(f"The scheduler lacks the secret {missing[0]}; put it in {self._home / '.env'}.")
        budget = min(settings.budget, money)
        async with open_thread(thread, self._given(schedule) | {"budget": budget}, resuming=False) as runner:
            await runner.enqueue(schedule.goal)
            await detach(runner)

    async def is_at_work(self, user: str, thread: str) -> bool:
        return await asyncio.to_thread(watchdog.is_watched, self._home, thread) or await self._threads.running(thread)

    async def resume(self, thread: Thread) -> None:
        from .background import detach
        from .runner import open_thread

        async with open_thread(thread.id, {"home": self._home}, resuming=True) as runner:
            await detach(runner)

    async def give_up(self, thread: Thread, reason: str) -> None:
        from .giving_up import give_up

        await give_up(self._threads, thread, await self.settings(thread.owner, thread.id), reason)

    def _given(self, schedule: Schedule) -> dict[str, Any]:
        return {"user_present": False} | schedule.settings | {"home": self._home}
