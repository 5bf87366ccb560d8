"""Asks the model what a goal wants. A schema holds the reply to one kind of goal and to a file that the goal names."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage

from ..agent.budget import SliceSpent
from ..agent.model_call import ask_model
from ..agent.preview import Preview
from ..agent.small_talk import is_greeting
from ..agent.step import Step
from ..checkpoints import keys
from ..computer.copies import MOST_FILES
from ..computer.workspace import Workspace
from ..messages import excerpt, short_id
from ..models.chat import ContextOverflow, Request
from ..models.lenient_json import read_arguments
from .copy_changes import all_files, text_of
from .task import SOURCE_RUNTIMES, Kind, Task, named_files, paths_named

_LONGEST_SOURCE = 4000
"""The most bytes of a file that a model is shown whole and may write again."""
_GOAL_CHARS = 700
_MOST_NAMES = 8
_CATEGORIES: dict[str, Kind] = {  # everyday labels, which a small model tells apart better than exact definitions
    "general knowledge": "chat",
    "creative writing": "writing",
    "math problem": "calculation",
    "question about files": "question",
    "file operation": "files",
    "coding": "code",
    "email or message": "action",
    "web search": "research",
}
_CALL = re.compile(r"[A-Za-z_]\w{1,80}\((?!s\))[^()\n]{0,200}\)")
_CHANGING = ("files", "code")


async def read_task(step: Step, name: str | None, goal: str) -> Task:
    """Asks the model called `name` once for each goal, and afterwards reads its answer from the journal."""
    if is_greeting(goal):
        return Task(goal, "chat")
    key = keys.task(goal=step.agent["goal"], words=short_id(goal))
    return Task(goal, **await step.services.journal.once(key, lambda: _ask(step, name, goal, f"{key}:reply")))


async def showing_source(workspace: Workspace, task: Task, preview: Preview) -> Preview:
    """The preview with the whole of the file that the model is to write again."""
    if not (task.source_file and (text := await text_of(workspace, task.source_file))):
        return preview
    return replace(preview, heads=preview.heads | {task.source_file: text})


async def _ask(step: Step, name: str | None, goal: str, key: str) -> dict[str, Any]:
    shown = step.services.mask(excerpt(goal, _GOAL_CHARS))
    names = named_files(shown)[:_MOST_NAMES]
    sizes = await asyncio.to_thread(_sizes, step.services.workspace) if names else {}
    kinds = _possible_kinds(goal, names_a_file=any(paths_named(goal, each, sizes) for each in names))
    examples = _examples(step)
    request = Request(
        step.render("small/reading", categories=list(_CATEGORIES)),
        [*examples, HumanMessage(step.render("small/reading_request", goal=shown))],
        max_output=80,
        temperature=0,
        schema=_schema(kinds, names),
        examples=len(examples),
    )
    given: dict[str, Any] = {}
    with suppress(SliceSpent, ContextOverflow, ValueError):
        reply = await ask_model(replace(step, silent=True), name, request, purpose="reading", key=key)
        given = read_arguments(reply.message.text)
    if (kind := _CATEGORIES.get(str(given.get("category")))) not in kinds:  # the server ignored the schema
        return {}
    output = given.get("output_file") if given.get("output_file") in names else None
    if output and kind not in (*_CHANGING, "writing") and paths_named(goal, output, sizes):
        output = None  # a question's own subject
    source = await asyncio.to_thread(_source_file, step.services.workspace, goal, output, sizes)
    if output and kind not in _CHANGING:
        kind = "code" if source else "files"
    source = source if kind == "code" else None
    return {"kind": kind, "output": output, "source_file": source, "rewrites": source in sizes}


def _examples(step: Step) -> list[AnyMessage]:
    messages: list[AnyMessage] = []
    for line in filter(None, step.render("small/reading_examples").splitlines()):
        goal, _, reply = line.rpartition(" | ")
        messages += [HumanMessage(step.render("small/reading_request", goal=goal)), AIMessage(reply)]
    return messages


def _possible_kinds(goal: str, *, names_a_file: bool) -> list[Kind]:
    """Code cannot check chat or writing, so a goal with a function's call is neither.

    A goal with a figure or a file of the user's is not chat, since the answer could be a guess. One with such a
    file is not a search of the web either, though a small model may read it so.
    """
    ruled_out = {"chat"} if any(map(str.isdigit, goal)) else set()
    ruled_out |= {"chat", "writing"} if _CALL.search(goal) else set()
    ruled_out |= {"chat", "calculation", "research"} if names_a_file else set()
    return [kind for kind in _CATEGORIES.values() if kind not in ruled_out]


def _schema(kinds: Sequence[Kind], names: Sequence[str]) -> dict[str, Any]:
    fields: dict[str, Any] = {"category": {"enum": [label for label, kind in _CATEGORIES.items() if kind in kinds]}}
    fields |= {"output_file": {"enum": [*names, None]}} if names else {}
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def _sizes(workspace: Workspace) -> dict[str, int]:
    return {found.path: found.status.st_size for found in islice(all_files(workspace), MOST_FILES)}


def _source_file(workspace: Workspace, goal: str, output: str | None, sizes: dict[str, int]) -> str | None:
    """The path of `output`, if it is one file of code that is new or short enough to show. Blocks."""
    if not (output and output.endswith(tuple(SOURCE_RUNTIMES))):
        return None
    path, *others = paths_named(goal, output, sizes) or [output]
    if others or (path not in sizes and (workspace.root / path).exists()):
        return None
    return path if sizes.get(path, 0) <= _LONGEST_SOURCE else None
