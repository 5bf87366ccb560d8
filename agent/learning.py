"""After a goal, one model call proposes what to keep in long-term memory. It never pauses or fails the goal."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import HumanMessage
from pydantic import ValidationError

from ..checkpoints import keys
from ..checkpoints.schedules import Schedules
from ..decoding import decode
from ..errors import RetinueError, StorageError
from ..knowledge.memory.entries import MemoryEntry, MemoryRefused, shortened
from ..knowledge.memory.long_term import Memory
from ..knowledge.memory.proposals import Change, Grounds, Proposal, apply, example
from ..knowledge.memory.recall import TOOL_AFTER
from ..messages import action_text, excerpt, goal_text, turns, unwrapped
from ..models.chat import Request, ToolSpec
from ..results import Answer, Pending
from ..settings import Settings
from ..state import State
from .model_call import ask_model
from .retries import get_model
from .small_talk import is_greeting
from .step import Step

TOOL = "keep_memories"
_MAX_CHANGES = 12
_MAX_INPUT_CHARS = 40_000
_MAX_FILE_BYTES = 1_000_000
_SHOWN_SCRIPT_CHARS = 1000


class Skipped(RetinueError):
    """Learning would have had to wait for the user or for a model."""


class UnattendedStep(Step):
    """A step after the verdict, which gives up where another would pause or try again."""

    @property
    def settings(self) -> Settings:
        return self.run.settings.model_copy(update={"retry_time": 0})

    async def wait_for(self, pending: Pending) -> Answer:
        raise Skipped(pending.text)


@dataclass(frozen=True)
class Action:
    """One finished call of the goal."""

    number: int
    tool: str
    arguments: dict[str, Any]
    result: str
    failed: bool

    @property
    def text(self) -> str:
        return action_text(self.tool, self.arguments)

    @property
    def polls(self) -> bool:
        return self.tool == "code_execution_tool" and not self.arguments.get("code")


def actions_of(state: State) -> list[Action]:
    found: list[Action] = []
    for turn in turns(state["transcript"]):
        results = {result.tool_call_id: result for result in turn.results}
        for call in map(unwrapped, turn.reply.tool_calls):
            if (result := results.get(str(call["id"]))) and call["name"] not in ("response", "update_plan"):
                found.append(Action(len(found) + 1, call["name"], call["args"], result.text, result.status == "error"))
    return found


async def users_words(step: Step, state: State) -> list[str]:
    """The goal, the messages sent while it was worked on, and the answers to the agent's questions."""
    messages = [message.text for message in await step.services.inbox.after(0)]
    answers = [each.result for each in actions_of(state) if each.tool == "ask_user" and not each.failed]
    return [step.services.mask(text) for text in (goal_text(state["messages"]), *messages, *answers)]


async def record_outcome(step: Step, memory: Memory, state: State, *, accepted: bool) -> None:
    """Count the goal for or against each solution that it recalled."""
    if not (solutions := [entry for entry in await memory.get(state["progress"]["recalled"]) if entry.detail]):
        return
    await memory.uses.add([entry.id for entry in solutions], step.agent["goal"], accepted=accepted)
    records = await memory.uses.records()
    for entry in solutions:
        if accepted and entry.script and records[entry.id].accepted == TOOL_AFTER:
            await step.notice(f"The script of lesson {entry.id} keeps being useful; next time it is offered as a tool.")


async def has_nothing_new(step: Step, memory: Memory, state: State) -> bool:
    """A greeting, or a goal that its lesson was learnt from and that went without a fault again."""
    goal, *more = await users_words(step, state)
    actions = actions_of(state)
    if more or state["progress"]["rejections"] or any(action.failed for action in actions):
        return False
    if not actions and is_greeting(goal):
        return True
    known = (entry for entry in await memory.get(state["progress"]["recalled"]) if entry.lesson)
    line = example(memory, goal)
    return " … " not in line and any(entry.cue.endswith(line) for entry in known)


async def learn_by_model(step: Step, name: str | None, memory: Memory, state: State) -> None:
    verdict, said, actions = state["verdict"], await users_words(step, state), actions_of(state)
    assert verdict is not None
    room = min((await get_model(step, name)).profile.window * 3 // 2, _MAX_INPUT_CHARS)
    saved = [str(each.arguments.get("text", "")) for each in actions if each.tool == "memory_save"]
    shown = _fitting(await memory.related([*said[:5], *saved[:5]], state["progress"]["recalled"]), room // 3)
    steps = _outline(actions, room // 3)
    case = step.render(
        "memory/case",
        workspace=step.settings.workspace,
        memories=map(_described, shown),
        earlier=[_json({each.type: excerpt(each.text, 400)}) for each in state["messages"][-3:-1]],
        said=[excerpt(text, max(200, room // 4 // len(said))) for text in said],
        steps=steps,
        omitted=len(actions) - len(steps),
        answer=excerpt(verdict["answer"], room // 30),
        status=verdict["status"],
        reason=excerpt(verdict["reason"], 400),
    )
    request = Request(step.render("memory/learn"), [HumanMessage(step.services.mask(case))], [_tool()])
    reply = await ask_model(step, name, request, purpose="memory", key=keys.learning(step=step.key))
    given = [call["args"].get("changes") for call in reply.message.tool_calls if call["name"] == TOOL]
    if reply.fault or not given or not all(isinstance(changes, list) for changes in given):
        raise Skipped("The model's reply could not be read.")
    accepted = verdict["status"] == "achieved"
    firing = await Schedules(step.services.database, step.run.user).firing_of(step.run.thread)
    by_user = not step.settings.caller and (firing is None or firing.followed_up)  # an agent may word a schedule's goal
    grounds = Grounds(said, {entry.id: entry for entry in shown}, accepted, by_user=by_user)
    proposed = [each for changes in given for each in changes or ()]
    for each in proposed[:_MAX_CHANGES]:
        await _try(step, memory, each, grounds, actions)
    if len(proposed) > _MAX_CHANGES:
        await step.notice(f"Only the first {_MAX_CHANGES} of {len(proposed)} changes to memory were considered.")


async def announce(step: Step, change: Change) -> None:
    """Tell the user of a change, and how to take it back."""
    old = "; ".join(_title(entry) for entry in change.old)
    if change.new is None:
        text = f"Forgot: {old} (`retinue memory restore {change.old[0].id}` brings it back)"
    else:
        kind = "lesson" if change.new.lesson else change.new.kind
        scope = f" for {change.new.project}" if change.new.project else ""
        text = f"Remembered a {kind}{scope} ({change.new.id}): {_title(change.new)}"
        text += f"\nIt replaces this, which `retinue memory list --deleted` still has: {old}" if old else ""
    await step.notice(text, private=True)


async def _try(step: Step, memory: Memory, given: Any, grounds: Grounds, actions: Sequence[Action]) -> None:
    try:
        fields = {name: value for name, value in given.items() if value is not None} if isinstance(given, dict) else {}
        proposal = Proposal.model_validate(fields)
        if change := await apply(memory, proposal, grounds, await _script(step, proposal, actions)):
            await announce(step, change)
    except ValidationError:
        await step.notice("A change that the model proposed to memory was malformed, and was left out.")
    except MemoryRefused as error:
        await step.notice(f"Memory: {error}", private=True)


async def _script(step: Step, proposal: Proposal, actions: Sequence[Action]) -> str:
    """Copied from the workspace or the steps, so that it is what really ran."""
    if path := proposal.script_file:
        try:
            data = await asyncio.to_thread(step.services.workspace.read_bytes, path, _MAX_FILE_BYTES)
            return decode(data).text
        except StorageError:
            raise
        except (RetinueError, OSError) as error:
            await step.notice(f"A lesson's script could not be read. {error}", private=True)
    chosen = (each for each in actions if each.number in proposal.script_steps and not each.polls)
    return "\n\n".join(str(each.arguments.get("content") or each.text) for each in chosen)


def _outline(actions: Sequence[Action], room: int) -> list[dict[str, Any]]:
    """The last steps that fit, each cut to an equal share."""
    actions = actions[-max(room // 400, 1) :]
    share = min(room // max(len(actions), 1), 3000)
    return [
        vars(each) | {"action": excerpt(each.text, share * 3 // 5), "result": excerpt(each.result, share * 2 // 5)}
        for each in actions
    ]


def _fitting(entries: Sequence[MemoryEntry], room: int) -> list[MemoryEntry]:
    fitting: list[MemoryEntry] = []
    for entry in entries:
        if (size := len(_described(entry))) <= room:
            fitting.append(entry)
            room -= size
    return fitting


def _described(entry: MemoryEntry) -> str:
    """Returns the entry as the model sees it. Only its script is cut, since a change rewrites all the rest."""
    kind = "lesson" if entry.detail else entry.kind
    text = entry.text.removesuffix(entry.script) + excerpt(entry.script, _SHOWN_SCRIPT_CHARS)
    fields = {"id": entry.id, "kind": kind, "from": entry.origin, "project": entry.project, "folder": entry.folder}
    return _json({name: value for name, value in fields.items() if value} | {"text": text})


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _title(entry: MemoryEntry) -> str:
    return shortened(" ".join((entry.cue.partition("\n")[0] if entry.lesson else entry.cue).split()), 1000)


def _tool() -> ToolSpec:
    text = {"type": "string"}
    fields = {
        "action": text | {"enum": ["add", "change", "retire"]},
        "id": text | {"description": "The memory to change or retire."},
        "kind": text | {"enum": ["preference", "fact", "lesson"]},
        **dict.fromkeys(("text", "quote", "worked", "pitfalls"), text),
        "scope": text | {"enum": ["here", "everywhere"]},
        "script_file": text | {"description": "A file in the workspace."},
        "script_steps": {"type": "array", "items": {"type": "integer"}},
    }
    changes = {"type": "array", "items": {"type": "object", "properties": fields, "required": ["action"]}}
    parameters = {"type": "object", "properties": {"changes": changes}, "required": ["changes"]}
    return ToolSpec(TOOL, "Add, change or retire memories.", parameters)
