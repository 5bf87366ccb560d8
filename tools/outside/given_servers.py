"""Makes tools of MCP servers that are in no file, such as an editor's. They run as the user's own do."""

import asyncio
from collections.abc import Mapping
from typing import Any

from ...computer.computer import Computer
from ...errors import RetinueError
from ...settings import Settings
from ..context import ToolContext
from ..formats.mcp import Server, servers_of
from ..formats.spec import Spec
from ..tool import Tool, ToolResult
from .dispatch import Outside


async def tools_of_servers(entries: Mapping[str, Any], settings: Settings, user: str) -> tuple[list[Tool], list[str]]:
    """`entries` are as in an `mcpServers` file. Returns their tools, and a sentence for each server that failed."""
    tools: list[Tool] = []
    problems: list[str] = []

    async def add(computer: Computer, entry: dict[str, Any]) -> None:
        try:
            document, place = {"mcpServers": entry}, settings.workspace / ".mcp.json"
            ((name, server),) = (await asyncio.to_thread(servers_of, document, place)).items()
            specs = await (await outside.mcp()).describe(computer, name, server, own=True)
            tools.extend(_tool(server, spec) for spec in specs)
        except RetinueError as error:
            problems.append(str(error))

    outside = Outside(settings, user)
    async with outside.computer() as computer:
        await asyncio.gather(*(add(computer, {name: entry}) for name, entry in entries.items()))
    return sorted(tools, key=lambda tool: tool.name), problems


def _tool(server: Server, spec: Spec) -> Tool:
    async def run(context: ToolContext, arguments: dict[str, Any]) -> ToolResult:
        servers = await context.registry.outside.mcp()
        return await servers.call(context.computer, server, spec, arguments, own=True, ask=context.supervisor.ask)

    return Tool(spec.name, spec.description, spec.parameters, run, spec.effect, spec.policy)
