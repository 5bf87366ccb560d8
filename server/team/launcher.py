"""Starts a schedule's runs through the server's API, so that they are the owner's and keep to the owner's limits."""

from decimal import Decimal

from ...checkpoints.schedules import Schedule
from ...checkpoints.threads import Thread
from ...checkpoints.tokens import Tokens
from ...errors import UsageError
from ...settings import Settings
from ...threads.giving_up import give_up
from ..backend import Backend, NotFound
from .own_api import OwnApi
from .services import TeamServices


class TeamLauncher:
    def __init__(self, backend: Backend, services: TeamServices, api: OwnApi) -> None:
        self._backend, self._services, self._api = backend, services, api

    async def new_thread(self, user: str) -> str:
        return await self._backend.new_thread(user)

    async def settings(self, user: str, thread: str) -> Settings:
        return self._services.placed(thread, user)

    async def schedule_settings(self, schedule: Schedule) -> Settings:
        return self._services.settings_of(schedule.owner)

    async def start(self, schedule: Schedule, thread: str, money: Decimal) -> None:
        owner = schedule.owner
        if not any(token.owner == owner for token in await Tokens(self._services.database).all()):
            raise UsageError("Its owner can no longer sign in.")
        budget = min(self._services.chosen(self._services.settings_of(owner), schedule.settings).budget, money)
        await self._backend.start(owner, thread, schedule.goal, schedule.settings | {"budget": str(budget)})

    async def is_at_work(self, user: str, thread: str) -> bool:
        """A run that waits for a worker counts, as does one that another worker is to take over."""
        try:
            runs = await self._api.call(user, "GET", f"/threads/{thread}/runs")
        except NotFound:
            return False
        return any(run["status"] in ("pending", "running") for run in runs)

    async def resume(self, thread: Thread) -> None:
        await self._backend.resume(thread)

    async def give_up(self, thread: Thread, reason: str) -> None:
        await give_up(self._services.threads, thread, await self.settings(thread.owner, thread.id), reason)
