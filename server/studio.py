"""Retinue under `langgraph dev`. There is no token: whoever reaches it from this machine is its operator."""

import re
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from langchain_core.runnables import RunnableConfig
from langgraph_sdk import Auth
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from ..errors import RetinueError, UsageError
from ..graph.state_machine import build
from ..settings import LOCAL_USER, Settings
from .hosting import Hosted, Parts, Sweeper, refusal
from .launch import shipped_config
from .requests import Named

_MAX_REQUEST_BYTES = 100_000_000
_LOOPBACK = re.compile(r"(localhost|127(\.\d+){3}|::1|\[::1\])(:\d+)?")


def studio(settings: Settings) -> Parts:
    watched = Path.cwd()
    if "--no-reload" not in sys.argv and any(own.is_relative_to(watched) for own in (settings.home, settings.cache)):
        raise UsageError(
            f"Retinue's home or cache is in {watched}, where the agent's files would reload the server; "
            "use `retinue studio`, or add --no-reload."
        )
    services = _StudioServices(settings)
    app = FastAPI(title="Retinue", openapi_url=None)
    app.add_middleware(Sweeper, services)
    app.add_middleware(Named, _MAX_REQUEST_BYTES)
    app.add_middleware(_OnlyLocal, shipped_config()["http"]["cors"]["allow_origin_regex"])
    return Parts(build(services), _everyone(), app)


class RunError(RetinueError, ValueError):
    """The server shows its client the message of a `ValueError`, and hides those of errors that it does not know."""


class _StudioServices(Hosted):
    @asynccontextmanager
    async def serving(self, config: RunnableConfig, *, has_saver: bool) -> AsyncIterator[None]:
        try:
            async with super().serving(config, has_saver=has_saver):
                yield
        except RetinueError as error:
            raise RunError(self.mask(str(error))) from error

    def is_called_off(self, run_id: str) -> bool:
        return True  # there is no other worker to hand a run to


def _everyone() -> Auth:
    auth = Auth()

    @auth.authenticate
    async def operator() -> str:
        return LOCAL_USER

    @auth.on
    async def anything(ctx: Auth.types.AuthContext, value: Any) -> bool:
        return True

    return auth


class _OnlyLocal:
    """A run executes code. CORS only hides the reply from another site's page; this refuses its request."""

    def __init__(self, app: ASGIApp, origins: str) -> None:
        self._app, self._origins = app, re.compile(origins)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or self._is_local(scope):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            text = "This server has no tokens, so it takes only Studio and programs on its own machine."
            await refusal(403, f"{text} `retinue serve` is for others.")(scope, receive, send)

    def _is_local(self, scope: Scope) -> bool:
        headers, (client, _) = Headers(scope=scope), scope.get("client") or ("", 0)
        in_process = scope.get("root_path") == "/noauth"  # the server's calls to itself
        near = _LOOPBACK.fullmatch(client) and _LOOPBACK.fullmatch(headers.get("host", ""))
        return bool(in_process or (near and ("origin" not in headers or self._origins.fullmatch(headers["origin"]))))
