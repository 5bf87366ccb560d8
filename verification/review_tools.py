"""Makes the verifier's calls. Its commands run on a copy of the workspace, made when the first one needs it."""

import asyncio
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

from langchain_core.messages import ToolCall

from ..agent.planner_request import specs
from ..agent.step import Step
from ..agent.tool_call import CallSite, perform
from ..checkpoints import keys
from ..computer.copies import Contents
from ..computer.workspace import Workspace
from ..errors import ToolError
from ..messages import action_text
from ..models.chat import ToolSpec
from ..tools.tool import ToolResult
from .criteria import Requirements
from .record import Record

SEARCH_RECORD = ToolSpec(
    "search_record",
    "Search the record of the agent's calls and their results, by words or by an id such as r3.",
    {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]},
)
_ALWAYS = ("code_execution_tool", "input", "read_file", "read_variable")
_STORES = ("get_agents", "memory_load", "find_tool", "read_tool", "use_tool")
_FILE_TOOLS = ("read_file", "list_files", "search_files")


@dataclass
class ReviewTools:
    step: Step
    record: Record
    required: Requirements
    room: int
    cleanup: AsyncExitStack
    copy_problem: str = ""
    """Why no copy of the workspace could be made."""
    _copy: CallSite | None = None

    @property
    def listed(self) -> list[ToolSpec]:
        return [*specs(self.step, self._names), *[SEARCH_RECORD] * bool(self.record.calls)]

    @property
    def made(self) -> frozenset[str]:
        """The tools that agents have made, which the verifier may try."""
        return frozenset(tool.name for tool in self.step.services.registry.all() if tool.source == "made")

    async def search_record(self, call: ToolCall) -> str:
        found = await asyncio.to_thread(self.record.search, str(call["args"].get("query", "")), self.room)
        return "\n".join(found) or "No recorded call matches."

    async def perform(self, call: ToolCall) -> ToolResult:
        """Raises `ToolError` for a call that the verifier may not or cannot make."""
        step, registry = self.step, self.step.services.registry
        name = tool.name if (tool := registry.peek(call["name"])) else call["name"]
        if name not in self._names and name not in self.made:
            raise ToolError(step.render("verifier/not_now", tool=call["name"]))
        if self.required.has_outside_effect and not registry.only_looks(name):
            action = action_text(call["name"], call["args"]).split()
            if same := next((each for each in self.record.calls if each.action.split() == action), None):
                raise ToolError(step.render("verifier/repeated", recorded=same.line()))
        key = keys.review_call(step=step.key, call=call["id"])
        return await perform(step, key, call, await self._site(name, str(call["args"].get("path", "."))))

    @property
    def _names(self) -> tuple[str, ...]:
        stores = [name for name in _STORES if name != "memory_load" or self.step.services.memory]
        return (*_ALWAYS, *stores, *self.step.services.personas.get("goal_verifier").tools)

    async def _site(self, name: str, path: str) -> CallSite:
        services = self.step.services
        real = CallSite(services.computer, Workspace(self.step.settings), self.room)  # without the agent's scratch
        if name in _FILE_TOOLS:
            return self._copy if self._copy and await asyncio.to_thread(self._is_copied, path) else real
        if services.registry.only_looks(name) and name != "browser":
            return real
        if self._copy is None and not self.copy_problem:
            try:
                opening = services.computer.throwaway(f"{self.step.key}:verifier", Contents(overlay=True))
                copy = await self.cleanup.enter_async_context(opening)
                files = Workspace(self.step.settings, copy.workspace_path, scratch=copy.scratch)
                self._copy = CallSite(copy, files, self.room)
            except ToolError as error:
                self.copy_problem = str(error)
        if self._copy is None:
            raise ToolError(self.copy_problem)
        return self._copy

    def _is_copied(self, path: str) -> bool:
        """What is borrowed is in the copy only for commands, so the file tools read it where it really is."""
        assert self._copy is not None
        if self._copy.workspace.in_scratch(path):
            return True
        workspace = self.step.settings.workspace
        return (copy := self._copy.computer.copy) is not None and copy.holds(workspace / Path(path))
