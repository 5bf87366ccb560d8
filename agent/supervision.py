"""What needs a person's word: questions, approvals of calls, and consent."""

import asyncio
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from ..checkpoints import keys
from ..checkpoints.grants import Grants
from ..computer.access import project_of
from ..errors import ToolError
from ..messages import action_text, excerpt, short_id
from ..results import Answer, Pending
from ..settings import LOCAL_USER
from ..tools.arguments import check_arguments
from ..tools.policy import policy_for
from ..tools.tool import Tool
from .budget import charged
from .edit_diff import edit_diff
from .step import Step

_UNSANDBOXED = "No sandbox is available here, so code would run with all of your rights. Run code anyway?"


@dataclass(frozen=True)
class Supervision:
    """The `Supervisor` of one call."""

    step: Step
    key: str

    async def ask(self, question: str) -> str:
        answer = await self._wait("question", short_id(self.key, question), question)
        if answer.decision == "reject":
            raise ToolError(self.step.render("notes/unanswered", reason=answer.text))
        return answer.text

    async def approve(self, action: str) -> None:
        """An approval of the same words holds for the rest of the thread. A refusal holds for this call."""
        id = short_id(self.key, action)
        if await self.step.has_answer(id) or not await self.approved(action):
            self._require(await self._wait("approval", id, action))
            await self.step.services.journal.finish(keys.approved(action=action), True)

    async def confirm(self, action: str, terms: str) -> None:
        """Ask every time, whatever `--yes` says, and ask again if `terms` changed during the wait."""
        self._require(await self._wait("approval", short_id(self.key, "confirm", terms), action))

    async def approved(self, action: str) -> bool:
        return self.step.settings.yes or bool(await self.step.services.journal.outcome(keys.approved(action=action)))

    def spend(self, what: str, cost: Decimal) -> AbstractAsyncContextManager[None]:
        return charged(self.step, what, cost)

    async def permit(self, tool: Tool, arguments: dict[str, Any]) -> dict[str, Any]:
        """The arguments that the tool may run with. Raises `ToolError` if it may not run."""
        policy = policy_for(tool, self.step.settings.approvals)
        if policy == "deny":
            raise ToolError(self.step.render("notes/denied", tool=tool.name))
        if policy == "allow":
            return arguments
        id = short_id(self.key, tool.name, arguments)
        grantable = tool.grantable and self.step.run.user == LOCAL_USER  # a server's `ask` may be its operator's
        if not await self.step.has_answer(id) and (self.step.settings.yes or (grantable and await self._granted(tool))):
            return arguments
        text = f"Run {tool.name}: {excerpt(action_text(tool.name, arguments).removeprefix(tool.name + ' '), 2000)}"
        details = {"tool": tool.name, "arguments": arguments, "diff": await edit_diff(self.step, tool.name, arguments)}
        answer = self._require(await self._wait("approval", id, text, grantable=grantable, **details))
        if answer.scope != "once":
            project = await asyncio.to_thread(project_of, self.step.settings)
            await self._grants.add("tool", tool.name, answer.scope, project=project, thread=self.step.run.thread)
        return check_arguments(tool, answer.arguments) if answer.decision == "edit" else arguments

    async def permit_code(self) -> None:
        if not self.step.services.sandboxed and self.step.settings.sandbox.kind != "none":
            await self.approve(_UNSANDBOXED)

    @property
    def _grants(self) -> Grants:
        return Grants(self.step.services.database, self.step.run.user)

    async def _granted(self, tool: Tool) -> bool:
        """Whether the user has allowed every call of this tool, in this thread or always in this project."""
        project, threads = await asyncio.to_thread(project_of, self.step.settings), ("", self.step.run.thread)
        return any(
            (each.kind, each.target, each.project) == ("tool", tool.name, project) and each.thread in threads
            for each in await self._grants.all()
        )

    async def _wait(self, kind: Any, id: str, text: str, **details: Any) -> Answer:
        return await self.step.wait_for(Pending(id=id, kind=kind, agent=self.step.agent["path"], text=text, **details))

    def _require(self, answer: Answer) -> Answer:
        if answer.decision == "reject":
            raise ToolError(self.step.render("notes/refused", reason=answer.text))
        return answer
