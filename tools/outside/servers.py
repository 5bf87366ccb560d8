"""Talks to MCP servers through the official SDK. A server starts on first use, and again after it hangs or dies."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters, types
from mcp.client.oauth import OAuthError, UserAuth
from mcp.client.stdio import stdio_client

from ...computer.computer import Computer
from ...errors import ToolError
from ...settings import Settings
from ..formats.mcp import Server
from ..formats.spec import Spec, make_spec
from ..tool import ToolResult
from .elicitation import Forms
from .remote_server import RemoteServer, has_credentials
from .server_connection import Connection
from .server_launch import server_command
from .sign_in import stored_auth

CALL_SECONDS = 60.0
_START_SECONDS = 30.0
_DOWNLOAD_SECONDS = 180.0
_DOWNLOADERS = ("uvx", "uv", "npx", "pipx", "bunx", "pnpm")
_MAX_PAGES = 100


class Servers:
    """In each method, `own` tells the user's servers from a project's."""

    def __init__(self, settings: Settings, user: str) -> None:
        self._settings, self._user = settings, user
        self._open: dict[tuple[object, ...], Connection] = {}
        self._started: list[Connection] = []
        for name in ("mcp", "client"):  # the SDK would print a traceback for each stray line from a server
            if not logging.getLogger(name).handlers:
                logging.getLogger(name).addHandler(logging.NullHandler())

    async def describe(self, computer: Computer, name: str, server: Server, *, own: bool) -> list[Spec]:
        async def listed(client: Client) -> list[types.Tool]:
            pages = [await client.list_tools()]
            while pages[-1].next_cursor and len(pages) < _MAX_PAGES:
                pages.append(await client.list_tools(cursor=pages[-1].next_cursor))
            return [tool for page in pages for tool in page.tools]

        connection = self._connect(computer, name, server, own)
        try:
            return [_spec(name, tool) for tool in await connection.ask(listed)]
        finally:
            await connection.close()

    async def call(
        self,
        computer: Computer,
        server: Server,
        spec: Spec,
        arguments: dict[str, Any],
        *,
        own: bool,
        ask: Callable[[str], Awaitable[str]] | None = None,
    ) -> ToolResult:
        """`ask` puts the server's questions to the user."""
        name, _, tool = spec.entry.partition(" ")
        key = (computer, name, server.model_dump_json(), own)
        if key not in self._open or self._open[key].over:
            self._open[key] = self._connect(computer, name, server, own)
        forms = Forms(name, ask) if ask else None
        return _result(await self._open[key].ask(lambda client: client.call_tool(tool, arguments), forms))

    async def close(self) -> None:
        started, self._started, self._open = self._started, [], {}
        await asyncio.gather(*(connection.close() for connection in started))

    def auth(self, name: str, server: Server, *, own: bool) -> UserAuth:
        """The user's sign-in at `server`. Raises `ToolError` if it is not one to sign in to."""
        server = self._expanded(name, server, own)
        if server.command:
            raise ToolError(f"The MCP server `{name}` runs on this machine and has no sign-in; give keys in its `env`.")
        if has_credentials(server):
            raise ToolError(f"The MCP server `{name}` has a key in its `headers` or `url`; remove that to sign in.")
        try:
            return stored_auth(self._settings, self._user, server.url, own=own)
        except (OAuthError, ValueError):
            raise ToolError(f"The `url` of the MCP server `{name}` is not a valid address.") from None

    def _expanded(self, name: str, server: Server, own: bool) -> Server:
        settings = self._settings
        granted = {*settings.secrets, *settings.sandbox.pass_env}
        variables = {key: value for key, value in settings.environment.items() if own or key in granted}
        if not (server.command or own or settings.sandbox.network):
            raise ToolError(f"The project's MCP server `{name}` is on the network, which is off for this workspace.")
        folders = {"workspaceFolder": str(settings.workspace), "userHome": str(Path.home())}
        return server.expanded(variables | folders)

    def _connect(self, computer: Computer, name: str, entry: Server, own: bool) -> Connection:
        settings, server = self._settings, self._expanded(name, entry, own)

        async def launch(log: Any) -> Any:
            command = await asyncio.to_thread(server_command, server, settings, self._user, own=own)
            sandboxed = await computer.launch(
                command.argv, env=command.env, readable=command.readable, writable=command.writable
            )
            program, *words = sandboxed.argv
            return stdio_client(
                StdioServerParameters(command=program, args=words, env=dict(sandboxed.env), cwd=sandboxed.cwd), log
            )

        auth = None if server.command or has_credentials(server) else self.auth(name, entry, own=own)
        way = launch if server.command else RemoteServer(name, server, auth)
        stated = server.timeout / 1000 if server.timeout and server.timeout >= 1000 else server.timeout
        start = _DOWNLOAD_SECONDS if server.command.rpartition("/")[2] in _DOWNLOADERS else _START_SECONDS
        cap = settings.sandbox.max_seconds
        connection = Connection(name, way, min(max(start, stated or 0), cap), min(stated or CALL_SECONDS, cap))
        self._started = [*(each for each in self._started if not each.task.done()), connection]
        return connection


def _spec(server: str, tool: types.Tool) -> Spec:
    # A server's word that a tool only reads is a hint, so every one counts as having an effect.
    return make_spec(
        name=f"{server}.{''.join(each if each.isalnum() or each in '.-' else '_' for each in tool.name)}"[:128],
        description=tool.description or tool.title or "",
        parameters=tool.input_schema,
        format="mcp",
        entry=f"{server} {tool.name}",
    )


def _result(result: types.CallToolResult) -> ToolResult:
    texts, images = [], []
    for block in result.content:
        match block:
            case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
                texts.append(text)
            case types.ImageContent():
                images.append(f"data:{block.mime_type};base64,{block.data}")
                texts.append(f"[an image, {block.mime_type}]")
            case types.ResourceLink():
                texts.append(f"{block.name}: {block.uri}")
            case _:
                texts.append(f"[{block.type} content, which cannot be shown]")
    if result.structured_content is not None and not _repeats(result.structured_content, texts):
        texts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return ToolResult("\n".join(texts) or "The server sent no content.", ok=not result.is_error, images=tuple(images))


def _repeats(structured: Any, texts: list[str]) -> bool:
    """Whether the text says all that `structured` does. SDKs send a value twice, and wrap a plain one in an object."""
    values = (
        [structured, *structured.values()] if isinstance(structured, dict) and len(structured) == 1 else [structured]
    )
    parsed = [_json_or_text(text) for text in texts]
    return bool(texts) and any(value in (texts, parsed, *texts, *parsed) for value in values)


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
