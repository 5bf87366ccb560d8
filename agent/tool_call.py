"""One tool call, as every node makes it: checked, permitted, journalled, masked and fitted to the window."""

import dataclasses
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

from langchain_core.messages import ToolCall
from langgraph.errors import GraphBubbleUp

from ..checkpoints.journal import JournalEntry
from ..checkpoints.sources import Sources
from ..computer.computer import Computer
from ..computer.workspace import Workspace
from ..errors import RetinueError, StorageError, ToolError
from ..messages import excerpt, unwrapped
from ..tools.arguments import check_arguments
from ..tools.context import ToolContext
from ..tools.tool import Tool, ToolResult
from ..tools.variables import mentioned, with_values
from .access import request_access
from .budget import charged
from .edit_diff import edit_diff, shortened
from .limits import pause_if_due, stoppable
from .step import Step
from .supervision import Supervision

TERMINAL_TOOLS = frozenset({"code_execution_tool", "input"})
_MAX_PREVIEW = 7500
_STEMS = {"code_execution_tool": "output", "read_file": "file", "call_subordinate": "reply", "goal": "goal"}
_PAGES = ("web.", "webpage_")


@dataclass(frozen=True)
class CallSite:
    """Where a call runs, and how many characters of its result the window has room for."""

    computer: Computer
    workspace: Workspace
    room: int
    planning: bool = False


def room_for_result(window: int, siblings: int = 1) -> int:
    return max(600, min(16_000, window * 6 // 5 // max(2, siblings)))


async def perform(step: Step, key: str, call: ToolCall, site: CallSite) -> ToolResult:
    """A finished call is replayed from the journal. A tool's failure is a result, never an exception."""
    call, journal = unwrapped(call), step.services.journal
    first = await step.report("call", key, id=call["id"], tool=call["name"], arguments=call["args"])
    entry = JournalEntry(begun=False) if first else await journal.entry(key)
    if entry.outcome is not None:
        result = ToolResult(**entry.outcome)
    else:
        try:
            result = await _attempt(step, key, call, site, begun=entry.begun)
        except (GraphBubbleUp, StorageError):
            raise
        except RetinueError as error:
            result = ToolResult(f"Error: {error}", ok=False)
        except Exception as error:
            result = ToolResult(f"Error: {call['name']} failed with {type(error).__name__}: {error}", ok=False)
        if result.sources:
            await Sources(step.services.database, step.run.thread).add(step.services.mask.within(dict(result.sources)))
        text = await fitted(step, key, call["name"], step.services.mask.within(result.text), site.room)
        result = dataclasses.replace(result, text=text, sources={})
        outcome = dataclasses.asdict(result)
        step.services.batch.later(lambda sql: journal.record(sql, key, outcome))  # stored with the event below
    shown: dict[str, Any] = {"diff": result.diff} if result.diff else {}
    await step.report("result", key, id=call["id"], tool=call["name"], ok=result.ok, text=result.text, **shown)
    return result


async def fitted(step: Step, key: str, origin: str, text: str, room: int) -> str:
    """The text itself if there is room. Else it is stored as a variable, and the model sees its start and end."""
    if len(text) <= room or origin == "read_variable":
        return excerpt(text, room)
    stem = "page" if origin.startswith(_PAGES) else _STEMS.get(origin, "result")
    name = await step.services.variables.store(key, stem, text)
    path = await step.services.computer.share(name, text)
    preview = excerpt(text, min(_MAX_PREVIEW, room - 400))
    return step.render("notes/variable", name=name, path=path, size=len(text), preview=preview)


async def _attempt(step: Step, key: str, call: ToolCall, site: CallSite, *, begun: bool) -> ToolResult:
    run, supervision = step.run, Supervision(step, key)
    tool = await step.services.registry.get(call["name"])
    if begun and tool.effect == "once":
        return ToolResult(step.render("notes/outcome_unknown", tool=tool.name), ok=False)
    if site.planning and tool.effect != "none" and tool.name not in TERMINAL_TOOLS and not _asks_to_read(tool, call):
        raise ToolError(step.render("notes/plan_first"))
    asked = check_arguments(tool, await with_values(step.services.variables, tool.name, call["args"]))
    arguments = await supervision.permit(tool, asked)
    if tool.name in (*TERMINAL_TOOLS, "create_tool") or tool.source in ("user", "project", "made"):
        await supervision.permit_code()
    await pause_if_due(step)
    if run.baseline:
        await run.baseline

    diff = shortened(await edit_diff(step, tool.name, arguments))
    price = tool.expense * (not begun)  # a call that is rejoined was paid for when it began
    async with (
        step.services.capacity.hold(key, tool.name, tool.resource, within=step.holds),
        charged(step, tool.name, price),
        step.services.changes.acting(in_terminal=tool.name in TERMINAL_TOOLS) if _may_write(tool) else nullcontext(),
    ):
        result = await _run(step, key, tool, arguments, _context(step, key, site, supervision))
    await step.services.registry.record(tool, result.ok)

    remarks = [step.render("notes/edited", arguments=arguments)] if arguments != asked else []
    if tool.name in TERMINAL_TOOLS:
        names = await mentioned(step.services.variables, str(arguments.get("code", "")))
        remarks += [step.render("notes/variable_in_code", name=name) for name in names[:1]]
        remarks += [step.render("notes/rehearsed")] if site.planning else []
    return dataclasses.replace(result, text="\n".join([result.text, *remarks]), diff=diff)


def _may_write(tool: Tool) -> bool:
    """What the user edits while they decide on a request is theirs. Another's tool may write whatever it declares."""
    return tool.name != "request_access" and (tool.effect != "none" or tool.source != "built-in")


def _asks_to_read(tool: Tool, call: ToolCall) -> bool:
    return tool.name == "request_access" and call["args"].get("kind") == "read"


async def _run(step: Step, key: str, tool: Tool, arguments: dict[str, Any], context: ToolContext) -> ToolResult:
    if tool.effect != "none":
        await step.services.journal.begin(key)
    try:
        if tool.effect == "once":
            return await tool.run(context, arguments)
        return await stoppable(step, lambda: tool.run(context, arguments))
    except GraphBubbleUp:
        if tool.effect == "once":  # a tool asks before it acts
            await step.services.journal.withdraw(key)
        raise
    except ToolError:
        await step.services.registry.record(tool, False)
        raise


def _context(step: Step, key: str, site: CallSite, supervision: Supervision) -> ToolContext:
    run = step.run
    return ToolContext(
        settings=run.settings,
        user=run.user,
        thread=run.thread,
        goal=step.agent["goal"],
        agent=step.agent["path"],
        key=key,
        database=step.services.database,
        workspace=site.workspace,
        computer=site.computer,
        registry=step.services.registry,
        models=step.services.models,
        embedder=step.services.embedder,
        memory=step.services.memory,
        supervisor=supervision,
        on_output=lambda text: step.part("output", key, text),
        request_access=partial(request_access, step, key),
        confirm=supervision.confirm,
    )
