"""The server and its five tools. Their docstrings and descriptions are what the calling model reads."""

import inspect
import time
from contextlib import aclosing
from importlib.metadata import version
from typing import Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, InputRequiredResult, ToolAnnotations
from pydantic import Field

from ...checkpoints.sqlite import SqliteDatabase
from ...checkpoints.threads import Threads
from ...errors import RetinueError, UsageError
from .bounds import Bounds, Choices
from .goals import Goals
from .reports import Report
from .waiting import follow

_WAIT_SECONDS = 45  # many clients give up on a call after 60
_LISTED_THREADS = 20
_INSTRUCTIONS = (
    "Retinue is an agent that works in {workspace} until an independent verifier accepts the result. Hand it a long "
    "job with `run_goal`, or have your own work checked with `verify`. Each result's `next` says what to do. All your "
    "goals share a budget of {budget} USD. The user has fixed the folder, the sandbox and the limits."
)

Wait = Annotated[
    float,
    Field(ge=0, le=3600, description="Seconds to wait for it to end or pause. Keep it under your own time-out."),
]
Checks = Annotated[
    tuple[str, ...],
    Field(description="Shell commands that must all exit with 0, such as the tests. They run in the sandbox."),
]
Budget = Annotated[
    float | None,
    Field(
        ge=0,
        allow_inf_nan=False,
        description="US dollars for this goal. By default it holds all that is left, so set it to run several at once.",
    ),
]
MaxSteps = Annotated[int | None, Field(ge=1, description="A lower limit on model calls than the server's.")]
MaxTime = Annotated[float | None, Field(gt=0, description="A lower limit on seconds of work than the server's.")]


async def serve(flags: dict[str, Any]) -> None:
    """Until the client hangs up. Goals that are under way go on."""
    bounds = Bounds(flags)
    instructions = _INSTRUCTIONS.format(workspace=bounds.settings.workspace, budget=bounds.settings.budget)
    server = _Server("retinue", instructions=instructions, version=version("retinue"), log_level="WARNING")
    async with aclosing(SqliteDatabase(bounds.settings.home)) as database:
        tools = Tools(goals := Goals(bounds, Threads(database)))
        for tool in (tools.run_goal, tools.verify, tools.get_thread, tools.answer, tools.stop):
            hints = ToolAnnotations(read_only_hint=tool == tools.get_thread)
            server.add_tool(tool, description=inspect.getdoc(tool), annotations=hints)
        try:
            await server.run_stdio_async()
        finally:
            await goals.close()


class _Server(MCPServer):
    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        """The SDK would drop an unknown argument without a word, and hide the message of Retinue's own errors."""
        for tool in await self.list_tools():
            known = tool.input_schema["properties"]
            if tool.name == name and (unknown := sorted(arguments.keys() - known.keys())):
                raise ToolError(
                    f"`{name}` has no `{unknown[0]}`; it takes {', '.join(known)}. "
                    "The folder, the sandbox and all other settings are the user's to choose."
                )
        try:
            return await super().call_tool(name, arguments, context)
        except ToolError as error:
            if isinstance(error.__cause__, RetinueError):
                raise ToolError(str(error.__cause__)) from None
            raise


class Tools:
    def __init__(self, goals: Goals) -> None:
        self._goals = goals

    async def run_goal(
        self,
        context: Context,
        goal: Annotated[str, Field(description="What is wanted, and what counts as done. It sees nothing else.")],
        checks: Checks = (),
        thread_id: Annotated[str | None, Field(description="An ended thread to follow up, with its history.")] = None,
        budget: Budget = None,
        max_steps: MaxSteps = None,
        max_time: MaxTime = None,
        wait: Wait = _WAIT_SECONDS,
    ) -> Report:
        """Hand a job to Retinue, an agent that runs commands and edits files in the project's folder until an
        independent verifier accepts the result. The job runs in the background, and goes on if you disconnect.
        If `status` is `running`, call `get_thread`, and do not start it again. If it is `paused`, see `next`."""
        deadline = time.monotonic() + wait
        name = await self._goals.run(goal, thread_id, Choices(checks, budget, max_steps, max_time))
        return await follow(self._goals, name, context, deadline)

    async def verify(
        self,
        context: Context,
        goal: Annotated[str, Field(description="What the work was to achieve, in the user's own words.")],
        claim: Annotated[str, Field(description="What you say was done.")] = "",
        since: Annotated[
            str | None,
            Field(description="The git commit that the work started from, such as HEAD. It exposes weakened tests."),
        ] = None,
        checks: Checks = (),
        budget: Budget = None,
        max_steps: MaxSteps = None,
        max_time: MaxTime = None,
        wait: Wait = _WAIT_SECONDS,
    ) -> Report:
        """Have an independent verifier rule on work that is already in the project's folder, such as your own before
        you report it as done. It gathers its own evidence, and changes no file there. `achieved` accepts the work,
        and `failed` rejects it, with the gap in `reason` and `criteria`. If `status` is `running`, call
        `get_thread`."""
        deadline = time.monotonic() + wait
        name = await self._goals.verify(goal, claim, since, Choices(checks, budget, max_steps, max_time))
        return await follow(self._goals, name, context, deadline)

    async def get_thread(self, context: Context, thread_id: str | None = None, wait: Wait = _WAIT_SECONDS) -> Report:
        """Wait for a thread that `run_goal` or `verify` started, also over an earlier connection, and get its result,
        its question or its progress. With no `thread_id`, as after a call that timed out, it gives the latest thread
        and lists the others."""
        deadline, others = time.monotonic() + wait, []
        if thread_id is None:
            if not (found := await self._goals.all()):
                raise UsageError("There are no threads yet; start one with `run_goal` or `verify`.")
            thread_id, others = found[0].id, found[1:_LISTED_THREADS]
        report = await follow(self._goals, thread_id, context, deadline)
        report.other_threads = {each.id: each.goal_title for each in others}
        return report

    async def answer(
        self,
        context: Context,
        thread_id: str,
        pending_id: Annotated[str | None, Field(description="The `id` of an entry in the thread's `pending`.")] = None,
        text: Annotated[str, Field(description="The answer to a question, or the reason for a refusal.")] = "",
        refuse: Annotated[bool, Field(description="Refuse the request, so that the run goes on without it.")] = False,
        wait: Wait = _WAIT_SECONDS,
    ) -> Report:
        """Go on with a paused thread: answer its question, or refuse its request. With only `thread_id`, resume one
        that was stopped or interrupted. You cannot approve a call, a plan, access, a test edit, a schedule or a higher
        limit: the thread's `next` has the command with which the user can."""
        deadline = time.monotonic() + wait
        await self._goals.answer(thread_id, pending_id, text, refuse=refuse)
        return await follow(self._goals, thread_id, context, deadline)

    async def stop(
        self,
        context: Context,
        thread_id: str,
        give_up: Annotated[bool, Field(description="End the goal as failed, and free its budget.")] = False,
    ) -> Report:
        """Pause a running thread, which `answer` resumes, or give its goal up. Files stay as they are. On a thread
        that has ended, it ends the services that were left running."""
        deadline = time.monotonic() + _WAIT_SECONDS
        await self._goals.stop(thread_id, for_good=give_up)
        return await follow(self._goals, thread_id, context, deadline)
