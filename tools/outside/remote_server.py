"""Reaches an MCP server over HTTP, and explains its refusals, which the SDK reports without their status."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Any

import httpx2
from mcp import MCPError
from mcp.client.oauth import AuthorizationRequiredError
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from ..formats.mcp import Server

_MAYBE_SSE = (400, 404, 405)  # what a server with only the older transport answers to a POST
_SDK_WORDS = ("Server returned an error response", "Not Found")  # for a refusal in which the server gave none
_ADVICE = {
    401: "check the key in its `headers` or `url`",
    403: "your key or account has no access to this",
    404: "check its `url`",
    405: "its `url` is not an MCP endpoint, whose path often ends in /mcp or /sse",
    429: "try again later",
}


class RemoteServer:
    """Uses streamable HTTP, or SSE if the server's entry says so or `fall_back` finds that it may."""

    def __init__(self, name: str, server: Server, auth: httpx2.Auth | None) -> None:
        self._name, self._server, self._auth = name, server, auth
        self._sse = server.type == "sse"
        self._status: int | None = None

    @asynccontextmanager
    async def transport(self) -> AsyncIterator[Any]:
        url, hooks = self._server.url, {"response": [self._note_status]}
        http = await asyncio.to_thread(
            httpx2.AsyncClient, headers=self._server.headers, auth=self._auth, timeout=None, event_hooks=hooks
        )
        if self._sse:
            async with sse_client(url, httpx_client_factory=lambda *_, **__: http) as streams:
                yield streams
        else:
            async with http, streamable_http_client(url, http_client=http) as streams:
                yield streams

    def fall_back(self) -> bool:
        """After a failed start, changes to SSE if that may work, and returns whether it did."""
        if self._sse or self._status not in _MAYBE_SSE:
            return False
        self._sse = True
        return True

    def refusal(self, error: BaseException) -> str | None:
        """What the server refused and what to do about it, if `error` came of an HTTP status or of a sign-in."""
        cause = error if isinstance(error, AuthorizationRequiredError) else error.__cause__
        if self._auth and (self._status == 401 or isinstance(cause, AuthorizationRequiredError)):
            return (
                f"it needs you to sign in (401); run `retinue tools login {self._name}`, with `--file` if it is not "
                "added yet, or put a key in its `headers`"
            )
        if (status := self._status) is None:
            return None
        phrase = next((f" {known.phrase}" for known in HTTPStatus if known == status), "")
        words = f" ({error})" if isinstance(error, MCPError) and str(error) not in _SDK_WORDS else ""
        return "; ".join(filter(None, [f"it answered {status}{phrase}{words}", _ADVICE.get(status)]))

    async def _note_status(self, response: httpx2.Response) -> None:
        # Streamable HTTP's GET and DELETE are optional, so a server may refuse them and still work.
        if self._sse or response.request.method == "POST":
            self._status = response.status_code if response.is_error else None


def has_credentials(server: Server) -> bool:
    """Whether the server's entry brings its own `Authorization`, which an OAuth token would replace."""
    return "authorization" in map(str.lower, server.headers) or "@" in server.url.partition("//")[2].partition("/")[0]
