"""The web page's backend on a deployment. It starts runs through the server's API, so any worker may take them."""

import asyncio
import time
import uuid
from asyncio.subprocess import PIPE
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from ...checkpoints.threads import Thread, lease_name
from ...computer.computer import Computer
from ...config.thread_settings import kept
from ...errors import UsageError
from ...graph.internals import aegra_checkpointer
from ...graph.state_machine import state_only_graph
from ...settings import Options, Settings
from ...threads import lifecycle
from ..backend import Abilities, NotFound
from .identity import Identities
from .launcher import TeamLauncher
from .own_api import OwnApi
from .services import TeamServices

GRAPH = "retinue"
_PICK_UP_SECONDS = 5


class TeamBackend:
    abilities = Abilities()
    hosts = None

    def __init__(self, services: TeamServices, identities: Identities, api: OwnApi) -> None:
        self.database = services.database
        self._services, self._identities, self._api, self._threads = services, identities, api, services.threads
        self.launcher = TeamLauncher(self, services, api)

    async def user(self, token: str) -> str | None:
        return await self._identities.of_token(token)

    async def settings(self, user: str, thread: str | None = None, workspace: str | None = None) -> Settings:
        """Another user's id names only an empty folder of this user's, which tells nothing."""
        return self._services.placed(thread, user) if thread else self._services.settings_of(user)

    async def new_thread(self, user: str) -> str:
        return str(uuid.uuid4())

    async def start(self, user: str, thread: str, goal: str, options: Mapping[str, Any]) -> None:
        message = str(uuid.uuid4())
        await self._create(user, thread)
        await self._run(user, thread, input=_goal(goal, message), context=dict(options))

        async def is_stored() -> bool:
            stored = await self._threads.find(thread, user)
            return stored is not None and stored.message == message

        if not await _soon(is_stored):  # every worker is busy
            settings = await self._services.settings_for(thread, user, options)
            async with self.database.lease(lease_name(thread)) as ours:
                if ours and not await is_stored():
                    await self._threads.set_goal(thread, user, self._services.mask(goal), message, kept(settings))
            await _soon(is_stored)

    async def resume(self, thread: Thread) -> None:
        state = await self._api.call(thread.owner, "GET", f"/threads/{thread.id}/state")
        if any(message.get("id") == thread.message for message in state["values"].get("messages", ())):
            await self._run(thread.owner, thread.id)
        else:
            options = {name: value for name, value in thread.settings.items() if name in Options.model_fields}
            await self._run(thread.owner, thread.id, input=_goal(thread.goal, thread.message), context=options)

        async def has_moved() -> bool:
            now = await self._threads.find(thread.id, thread.owner)
            return now is None or now.updated != thread.updated

        await _soon(has_moved)

    async def fork(self, thread: Thread, name: str, step: int | None) -> None:
        """The copy gets a copy of the workspace, since here each thread has its own."""
        try:
            saver = aegra_checkpointer()
        except ImportError:
            raise UsageError("On this server, fork by running from a checkpoint through the API.") from None
        services, user = self._services, thread.owner
        await self._create(user, name)
        try:
            await lifecycle.fork(services, state_only_graph(services, saver), thread, name, step)
            await self._copy_files(thread, name)
        except BaseException:
            await self._api.call(user, "DELETE", f"/threads/{name}")
            raise

    async def delete(self, thread: Thread) -> None:
        with suppress(NotFound):  # the server keeps nothing of a run that had no thread
            await self._api.call(thread.owner, "DELETE", f"/threads/{thread.id}")
            return
        await self._services.forget(thread.id, thread.owner)

    async def _copy_files(self, thread: Thread, name: str) -> None:
        """In the sandbox, since the thread's code may still be running, and could swap a folder for a link."""
        source = self._services.placed(thread.id, thread.owner).workspace
        computer = Computer(await self._services.settings_for(name, thread.owner, {}), name, thread.owner)
        launch = await computer.launch(["cp", "-a", f"{source}/.", "."], readable=[source])
        copying = await asyncio.create_subprocess_exec(*launch.argv, env=launch.env, cwd=launch.cwd, stderr=PIPE)
        _, problem = await copying.communicate()
        if copying.returncode:
            raise UsageError(f"The thread's files could not be copied: {problem.decode(errors='replace')[:300]}")

    async def _create(self, user: str, thread: str) -> None:
        body = {"thread_id": thread, "if_exists": "do_nothing", "metadata": {"graph_id": GRAPH}}
        await self._api.call(user, "POST", "/threads", body)

    async def _run(self, user: str, thread: str, **fields: Any) -> None:
        await self._api.call(user, "POST", f"/threads/{thread}/runs", {"assistant_id": GRAPH, **fields})


def _goal(text: str, id: str) -> dict[str, Any]:
    return {"messages": [{"role": "user", "content": text, "id": id}]}


async def _soon(is_so: Callable[[], Awaitable[bool]]) -> bool:
    deadline = time.monotonic() + _PICK_UP_SECONDS
    while not (so := await is_so()) and time.monotonic() < deadline:  # noqa: ASYNC110 - it is another process's doing
        await asyncio.sleep(0.05)
    return so
