"""Guides a small model that works step by step, and reads its replies as they were meant."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, ToolCall

from ..agent.step import Step
from ..messages import last_turn, turns, unwrapped
from ..models.chat import Request
from ..tools.builtin.terminal import EXIT_STATUS
from .copy_changes import text_of
from .flaws import loss_in_source
from .grammars import one_program
from .programs import with_imports
from .task import SOURCE_RUNTIMES, Task

_LONGEST_PROGRAM = 700
_GUIDED_TURNS = 6
# Only these: a name that the model made up could belong to anybody.
WELL_KNOWN = {name: name for name in ("pandas", "numpy", "matplotlib", "requests", "openpyxl", "sympy", "scipy")} | {
    "yaml": "pyyaml",
    "PIL": "pillow",
    "bs4": "beautifulsoup4",
    "dateutil": "python-dateutil",
}
_THROUGH_PANDAS = {".xlsx": "openpyxl", ".plot": "matplotlib"}
_IMPORT = re.compile(r"^\s*(?:import|from) (\w+)", re.MULTILINE)


def printed(result: str) -> str:
    return result.removesuffix(EXIT_STATUS.format(0)).strip()


def as_meant(reply: AIMessage, task: Task, transcript: Sequence[AnyMessage]) -> AIMessage:
    """Only its first call counts: the rest are usage examples. One that repeats what has just worked means "done"."""
    if not reply.tool_calls:
        return reply
    call = _saved(reply.tool_calls[0], task)
    turn = last_turn(transcript)
    if turn and turn.results and not (turn.failures or turn.notes) and turn.reply.tool_calls[0]["args"] == call["args"]:
        return AIMessage(printed(turn.results[0].text) or "Done.", id=reply.id)
    # Rebuilt without its own wording, so that the model is shown the call that was really made.
    return reply if reply.tool_calls == [call] else AIMessage("", id=reply.id, tool_calls=[call])


async def would_lose_code(step: Step, task: Task, reply: AIMessage) -> bool:
    """Whether the reply's block, if it were taken for the user's whole source file, would drop a part of that file."""
    if not (task.rewrites and task.source_file and reply.tool_calls):
        return False
    if (call := _saved(reply.tool_calls[0], task)) == reply.tool_calls[0]:
        return False
    old = await text_of(step.services.workspace, task.source_file)
    if loss := loss_in_source(task.goal, task.source_file, old, call["args"]["content"]):
        await step.notice(f"The model's code is run and not saved, since {loss}.")
    return bool(loss)


async def read_before_rewriting(step: Step, reply: AIMessage, transcript: Sequence[AnyMessage]) -> AIMessage:
    """Turns a call that would replace a file of which the model has seen only a part into a reading of that file."""
    if not reply.tool_calls or (call := unwrapped(reply.tool_calls[0]))["name"] != "write_file":
        return reply
    path, written = str(call["args"].get("path")), [turn.reply.tool_calls for turn in turns(transcript)]
    texts = [*(each.text for each in transcript), *(str(c["args"].get("content")) for some in written for c in some)]
    seen, old = "\n".join(texts), step.services.mask(await text_of(step.services.workspace, path))
    if all(line.strip() in seen for line in old.splitlines()):
        return reply
    await step.notice(f"The model has not seen all of {path}, so it reads that file and does not replace it.")
    return AIMessage("", id=reply.id, tool_calls=[{**call, "name": "read_file", "args": {"path": path}}])


def delivered(task: Task, transcript: Sequence[AnyMessage]) -> str | None:
    """The file of code that the goal asks for, if it has just been saved. Asked on, the model would show it again."""
    turn, name = last_turn(transcript), task.source_file
    if not (name and turn and turn.results) or turn.failures or turn.notes:
        return None
    call = turn.reply.tool_calls[0]
    return name if call["name"] in ("write_file", "edit_file") and call["args"].get("path") == name else None


def _saved(call: ToolCall, task: Task) -> ToolCall:
    """Asked for a file of code, a small model shows the code and takes it for saved."""
    name, code = task.source_file, str(call["args"].get("code", ""))
    if not name or call["args"].get("runtime") != SOURCE_RUNTIMES[name[name.rindex(".") :]]:
        return call
    file, module = re.escape(PurePath(name).name), re.escape(PurePath(name).stem)
    uses = rf"""(?<![\w.-]){file}\b|\b(?:from|import) (?:\w+\.)*{module}\b|["']\./(?:[\w-]+/)*{module}["']"""
    uses_it = re.search(uses, re.sub(r"(?m)#.*|^\s*//.*", "", code))
    content = with_imports(code) if task.python_file else code
    return call if uses_it else {**call, "name": "write_file", "args": {"path": name, "content": content + "\n"}}


def with_program_first(request: Request, task: Task, *, temperature: float | None) -> Request:
    """Left alone, a small model guesses an answer. So a task starts with a program, and an error is met with one."""
    history = turns(request.messages)
    needs_code = not history or history[-1].failures or history[-1].notes
    if temperature is None:  # its likeliest reply first, and a different one after that has failed
        request = replace(request, temperature=0.6 if history and needs_code else 0)
    if not needs_code or len(history) >= _GUIDED_TURNS or not task.needs_code:
        return request
    return replace(request, grammar=one_program(language=task.language), max_output=_LONGEST_PROGRAM)


def packages_for(code: str) -> list[str]:
    """The well-known modules that it imports, or that pandas will import for it."""
    imported = _IMPORT.findall(code)
    implied = [module for sign, module in _THROUGH_PANDAS.items() if "pandas" in imported and sign in code]
    return [name for name in dict.fromkeys([*imported, *implied]) if name in WELL_KNOWN]


async def provide_packages(step: Step, arguments: dict[str, Any]) -> None:
    """Install the well-known packages that its code imports, which a small model never thinks to do."""
    allowed = step.services.sandboxed and step.settings.sandbox.network and not step.settings.approvals
    for module in packages_for(str(arguments.get("code") or arguments.get("content") or "")) if allowed else ():
        found = f"python -c \"import importlib.util as u; exit(not u.find_spec('{module}'))\""
        await step.services.computer.execute(f"{found} || python -m pip install -q {WELL_KNOWN[module]}")
