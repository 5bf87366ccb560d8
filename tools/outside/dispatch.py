"""Starts whatever a tool file needs, in its format's way, to describe or call its tools."""

import asyncio
import importlib
import shutil
import tempfile
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...computer.computer import Computer
from ...computer.sandbox import needs_consent
from ...errors import ToolError
from ...settings import Settings
from ..formats.mcp import Server, servers_of
from ..formats.program import program_in
from ..formats.source import parse_json, read_text
from ..formats.spec import Spec
from ..tool import ToolResult
from .runner import ToolRunner

if TYPE_CHECKING:
    from .servers import Servers


class Outside:
    """`own` tells the user's files from a project's, whose MCP servers are given less."""

    def __init__(self, settings: Settings, user: str) -> None:
        self._settings, self._user = settings, user
        self._servers: Servers | None = None
        self.runner = ToolRunner(settings, user)

    @asynccontextmanager
    async def computer(self) -> AsyncIterator[Computer]:
        """A sandbox for work that belongs to no thread. Where the workspace needs consent, it gets an empty one."""
        settings, empty = self._settings, None
        if await asyncio.to_thread(needs_consent, settings):
            empty = await asyncio.to_thread(lambda: Path(tempfile.mkdtemp(prefix="retinue-")).resolve())
            settings = settings.model_copy(update={"workspace": empty})
        computer = Computer(settings, f"tools-{uuid.uuid4()}", self._user)
        try:
            yield computer
        finally:
            await computer.forget()
            if empty:
                await asyncio.to_thread(shutil.rmtree, empty, ignore_errors=True)

    async def describe(self, computer: Computer, path: Path, *, own: bool) -> tuple[list[Spec], list[str]]:
        """The tools that a file has once it runs, and a sentence for each MCP server in it that failed."""
        if path.suffix.lower() == ".py":
            return await self.runner.describe(computer, await asyncio.to_thread(program_in, path)), []
        specs, problems = [], []

        async def ask(name: str, server: Server) -> None:
            try:
                specs.extend(await (await self.servers()).describe(computer, name, server, own=own))
            except ToolError as error:
                problems.append(str(error))

        await asyncio.gather(*(ask(*each) for each in (await asyncio.to_thread(servers_in, path)).items()))
        return sorted(specs, key=lambda spec: spec.name), problems

    async def call(
        self, computer: Computer, path: Path, spec: Spec, arguments: dict[str, Any], *, own: bool
    ) -> ToolResult:
        if spec.format != "mcp":
            program = await asyncio.to_thread(program_in, path)
            return (await self.runner.call(computer, program, spec, arguments)).as_result()
        if server := (await asyncio.to_thread(servers_in, path)).get(spec.entry.partition(" ")[0]):
            return await (await self.servers()).call(computer, server, spec, arguments, own=own)
        raise ToolError(f"Its server is no longer in {path.name}.")

    async def close(self) -> None:
        if self._servers:
            await self._servers.close()

    async def servers(self) -> "Servers":
        module = await asyncio.to_thread(importlib.import_module, ".servers", __package__)  # the SDK is slow to import
        servers = self._servers = self._servers or module.Servers(self._settings, self._user)
        return servers


def servers_in(path: Path) -> dict[str, Server]:
    document = parse_json(read_text(path))
    return servers_of(document if isinstance(document, dict) else {}, path)
