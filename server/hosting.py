"""What Studio and a deployment share: a folder for each thread, a log, and clearing up after a deleted thread."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

from fastapi import FastAPI
from langchain_core.runnables import RunnableConfig
from langgraph_sdk import Auth
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..changes.kept import keep_instead_of_deleting
from ..changes.tracking import collect_garbage, keep_before_deleting
from ..checkpoints.database import Database
from ..computer.computer import Computer
from ..computer.folders import digest, remove
from ..config.thread_settings import with_options
from ..events import Event
from ..graph.addresses import thread_of
from ..graph.run_wrapper import Graph
from ..graph.services import GraphServices
from ..settings import LOCAL_USER, Settings

_LOGGED = {"notice": ("text",), "verdict": ("status",), "pending": ("kind",), "end": ("status", "usage")}
_PLAIN_NAME = re.compile(r"[0-9a-z][0-9a-z_-]{0,63}")
_THREAD = re.compile(r"/threads/([^/]+)")

logger = logging.getLogger("retinue")


class Parts(NamedTuple):
    graph: Graph
    auth: Auth
    app: FastAPI


class Hosted(GraphServices):
    """Services on a server, where a client never chooses the workspace."""

    def __init__(self, settings: Settings, database: Database | None = None, patience: float = 30) -> None:
        # A cancelled run, or a worker that is shutting down, takes a moment to let go of its thread.
        super().__init__(settings, database=database, listener=_log, patience=patience)

    def settings_of(self, user: str) -> Settings:
        return self.settings

    def placed(self, thread: str, user: str) -> Settings:
        settings = self.settings_of(user)
        folder = thread if _PLAIN_NAME.fullmatch(thread) else f"_{digest(thread)}"
        return settings.model_copy(update={"workspace": settings.home / "workspaces" / folder})

    def chosen(self, settings: Settings, options: Mapping[str, Any]) -> Settings:
        return with_options(settings, options)

    async def settings_for(self, thread: str, user: str, options: Mapping[str, Any]) -> Settings:
        settings = self.chosen(self.placed(thread, user), options)
        await asyncio.to_thread(settings.workspace.mkdir, parents=True, exist_ok=True)
        return settings

    @asynccontextmanager
    async def serving(self, config: RunnableConfig, *, has_saver: bool) -> AsyncIterator[None]:
        """A stateless run leaves only what it spent and what it learnt, unless another worker is to take it over."""
        configurable, ended = config.get("configurable", {}), True
        try:
            yield
        except (asyncio.CancelledError, GeneratorExit):
            ended = self.is_called_off(str(configurable.get("run_id")))
            raise
        finally:
            if ended and self.is_stateless(config, has_saver=has_saver):
                await self._discard(thread_of(config), self.user_of(config))

    def is_stateless(self, config: RunnableConfig, *, has_saver: bool) -> bool:
        """Whether the server will delete the thread when the run ends."""
        return not has_saver

    async def _discard(self, thread: str, user: str) -> None:
        settings = self.placed(thread, user)
        await Computer(settings, thread, user).forget()
        await asyncio.to_thread(remove, settings.workspace)
        if await self.threads.find(thread, user):
            await self.threads.delete(thread)
            await collect_garbage(self.database)

    async def forget(self, thread: str, user: str) -> None:
        """Remove Retinue's rows, the processes and the workspace of a thread that the server has deleted.

        Its files are kept for a time, since a server's workspace may hold the only copies.
        """
        settings = self.placed(thread, user)
        async with self.holding(thread):
            await keep_before_deleting(self.database, settings, thread, user)
            await Computer(settings, thread, user).forget()
            await asyncio.to_thread(keep_instead_of_deleting, settings.home, settings.workspace)
            if await self.threads.find(thread, user):
                await self.threads.delete(thread)


class Sweeper:
    """Follows the server's own deletion of a thread with `forget`, before the client hears of it."""

    def __init__(self, app: ASGIApp, services: Hosted) -> None:
        self._app, self._services = app, services

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (scope.get("method") == "DELETE" and (thread := _THREAD.fullmatch(scope["path"]))):
            return await self._app(scope, receive, send)

        async def sweeping(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] < 300:
                await self._services.forget(thread[1], scope.get("retinue.user", LOCAL_USER))
            await send(message)

        return await self._app(scope, receive, sweeping)


def refusal(status: int, text: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    """LangGraph's clients read `message` or `detail`, by their age."""
    return JSONResponse({"message": text, "detail": text}, status, headers)


def _log(event: Event) -> None:
    """Nothing that a user or a model wrote is logged. The server adds the run's, thread's and user's ids."""
    if not event.private and (names := _LOGGED.get(event.kind)):
        logger.info(
            event.kind, extra={"retinue": {name: event.data.get(name) for name in names} | {"agent": event.agent}}
        )
