"""Refuses at once, and with a reason, a run that a worker would refuse later or that is one too many."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

from starlette.exceptions import HTTPException

from ...errors import UsageError
from ...graph.run_wrapper import read_input
from .own_api import OwnApi
from .services import TeamServices

_SETTLING_LOOKS = 10  # a client can hear of an interrupt a moment before the server has closed the run
_CANCELLING_LOOKS = 200


class Admission:
    def __init__(self, services: TeamServices, api: OwnApi, max_runs: int) -> None:
        self._services, self._api, self._max_runs = services, api, max_runs
        self._queues: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def check(self, user: str, run: Mapping[str, Any]) -> None:
        services, command = self._services, as_table(run.get("command"))
        if command.get("update") or command.get("goto"):
            self.check_state_edit()
        if run.get("webhook"):
            raise HTTPException(403, "This server calls no webhooks; stream the run, or join it.")
        options = as_table(run.get("context")) or as_table(as_table(run.get("config")).get("configurable"))
        try:
            given = {name: value for name, value in options.items() if value is not None}
            services.check_persona(services.chosen(services.settings_of(user), given))
            if run.get("input") and not command:
                read_input(run["input"], services)
        except UsageError as error:
            raise HTTPException(422, str(error)) from None

    def check_state_edit(self) -> None:
        try:
            self._services.check_state_edit()
        except UsageError as error:
            raise HTTPException(403, str(error)) from None

    @asynccontextmanager
    async def place(self, user: str, thread: str | None, *, replaces: bool = False) -> AsyncIterator[None]:
        """Room for one more run. Until the block ends, no worker admits another of this user's.

        One that `replaces` the thread's run cancels it, which aegra itself does not.
        """
        for look in range(_CANCELLING_LOOKS if replaces else _SETTLING_LOOKS):
            async with self._turn(user):
                search = {"status": "busy", "limit": self._max_runs}
                busy = [each["thread_id"] for each in await self._api.call(user, "POST", "/threads/search", search)]
                if thread not in busy:
                    if len(busy) >= self._max_runs:
                        text = f"You have {len(busy)} runs under way, the most allowed; wait for one, or cancel one."
                        raise HTTPException(429, text, {"Retry-After": "5"})
                    yield
                    return
            if replaces and look == 0:
                await self._cancel(user, str(thread))
            await asyncio.sleep(0.1)
        raise HTTPException(409, "This thread is already running; wait for that run, or cancel it.")

    async def _cancel(self, user: str, thread: str) -> None:
        for run in await self._api.call(user, "GET", f"/threads/{thread}/runs"):
            if run["status"] in ("pending", "running"):
                await self._api.call(user, "POST", f"/threads/{thread}/runs/{run['run_id']}/cancel")

    @asynccontextmanager
    async def _turn(self, user: str) -> AsyncIterator[None]:
        async with self._queues[user]:
            while True:
                async with self._services.database.lease(f"admission:{user}") as ours:
                    if ours:
                        yield
                        return
                await asyncio.sleep(0.02)


def as_table(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}
