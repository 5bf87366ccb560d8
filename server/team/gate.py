"""Stands before every route of the server, so that none is open because the server forgot to guard it."""

import json
import re
from collections.abc import Collection
from contextlib import AsyncExitStack
from typing import Any
from urllib.parse import quote, urlencode

from starlette.datastructures import Headers, QueryParams
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...errors import StorageError
from ..hosting import refusal
from ..requests import fields_of, read_body, replayed
from .admission import Admission, as_table
from .identity import NO_TOKEN, Identities
from .services import STATELESS

_PUBLIC = ("/health", "/ready", "/live", "/ok", "/info")
_STARTS_A_RUN = re.compile(r"(?:/threads/([^/]+))?/(?:runs(?:/stream|/wait)?|commands)/?")
_WRITES_STATE = re.compile(r"/threads(?:/[^/]+/state)?/?")
_OTHER_WAYS_TO_RUN = re.compile(r"/(runs/batch|mcp|a2a)(/.*)?")


class SignedIn:
    """Puts the token's user in the scope. Only health checks and the page's own files need none."""

    def __init__(self, app: ASGIApp, identities: Identities, page_files: Collection[str]) -> None:
        self._app, self._identities, self._page_files = app, identities, page_files

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            return await send({"type": "websocket.close"})
        if scope["type"] == "http" and scope["path"] not in _PUBLIC and _top(scope) not in self._page_files:
            _move_token(scope)
            try:
                user = await self._identities.of_request(Headers(scope=scope))
            except StorageError:
                return await _out_of_reach(scope, receive, send)
            if not user:
                return await refusal(401, NO_TOKEN, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
            scope["retinue.user"] = user
        return await self._app(scope, receive, send)


class WithPage:
    """The server adds its routes after ours, so a mount at `/` would hide them."""

    def __init__(self, app: ASGIApp, page: ASGIApp, page_files: Collection[str]) -> None:
        self._app, self._page, self._ours = app, page, {"api", *page_files}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and _top(scope) in self._ours:
            return await self._page(dict(scope), receive, send)
        return await self._app(scope, receive, send)


class Admitted:
    """Bounds each request's size, and takes those that start a run through `Admission`."""

    def __init__(self, app: ASGIApp, admission: Admission, max_bytes: int) -> None:
        self._app, self._admission, self._max_bytes = app, admission, max_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if "retinue.user" not in scope:
            return await self._app(scope, receive, send)
        async with AsyncExitStack() as place:
            try:
                body = await read_body(scope, receive, self._max_bytes)
                if _top(scope) != "api":  # the page's routes take no config, and their bodies may be files
                    _check_unmarked(body)
                if scope["method"] == "POST":
                    body = await self._admit(scope["retinue.user"], scope["path"], body, place)
            except HTTPException as error:
                return await refusal(error.status_code, error.detail, error.headers)(scope, receive, send)
            except StorageError:
                return await _out_of_reach(scope, receive, send)

            async def placed(message: Message) -> None:
                await place.aclose()  # once the server answers, the run is on its books
                await send(message)

            return await self._app(scope, replayed(body, receive), placed)

    async def _admit(self, user: str, path: str, body: bytes, place: AsyncExitStack) -> bytes:
        """Returns the body that the server is to read."""
        if _OTHER_WAYS_TO_RUN.fullmatch(path):
            raise HTTPException(403, "This server starts runs one at a time, through /threads/ID/runs.")
        if _WRITES_STATE.fullmatch(path) and any(map(fields_of(body).get, ("values", "as_node", "supersteps"))):
            self._admission.check_state_edit()
        if found := _STARTS_A_RUN.fullmatch(path):
            fields = fields_of(body)
            if "/commands" in path.removeprefix(f"/threads/{found[1]}"):
                if fields.get("method") not in ("run.start", "input.respond"):
                    return body
                fields = fields["params"] if isinstance(fields.get("params"), dict) else {}
            elif fields:
                body = json.dumps(_completed(fields, has_thread=found[1] is not None)).encode()
            self._admission.check(user, fields)
            replaces = fields.get("multitask_strategy") in ("interrupt", "rollback")
            await place.enter_async_context(self._admission.place(user, found[1], replaces=replaces))
        return body


def _check_unmarked(body: bytes) -> None:
    """The mark would delete a lasting thread's files. A run's config, its checkpoint or an assistant could carry it."""
    if f'"{STATELESS}":' in json.dumps(fields_of(body)):
        raise HTTPException(422, f"Only the server sets `{STATELESS}`; leave it out.")


def _completed(run: dict[str, Any], *, has_thread: bool) -> dict[str, Any]:
    """As in Studio, a run outlasts its stream, and one with no input goes on. A stateless run is marked as one."""
    # aegra would cancel it, and so lose the question of a client that stops reading at an interrupt.
    run = run | {"on_disconnect": run.get("on_disconnect") or "continue"}
    if has_thread:
        given = any(run.get(name) is not None for name in ("input", "command", "checkpoint", "checkpoint_id"))
        return run if given else run | {"checkpoint": {"checkpoint_ns": ""}}
    if run.get("on_completion") == "keep":
        return run
    config = as_table(run.get("config"))
    return run | {"config": {**config, "configurable": {**as_table(config.get("configurable")), STATELESS: True}}}


async def _out_of_reach(scope: Scope, receive: Receive, send: Send) -> None:
    await refusal(503, "The database is out of reach; try again soon.", {"Retry-After": "2"})(scope, receive, send)


def _move_token(scope: Scope) -> None:
    """A link or an event source has its token in the query. It becomes a header, before the server logs the address."""
    query = QueryParams(scope["query_string"])
    if token := query.get("token"):
        scope["query_string"] = urlencode([pair for pair in query.multi_items() if pair[0] != "token"]).encode()
        scope["headers"] = [*scope["headers"], (b"authorization", f"Bearer {quote(token)}".encode())]


def _top(scope: Scope) -> str:
    return scope["path"].removeprefix("/").partition("/")[0]
