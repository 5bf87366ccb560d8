"""Draws a tool call with its result, and a question with what it is about."""

import json
import re
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from ...events import Event
from ...results import Pending
from ..call_titles import call_title
from ..narration import agent_name
from ..terminal_text import printable, visible
from .blocks import Gutter, Markdown, diff, folded, one_line, text

_COMMANDS = ("code_execution_tool", "input")
_COUNTED = ("read_file", "list_files", "search_files", "webpage_content_tool", "knowledge_tool", "find_tool")
_SUCCESS = re.compile(r"\n?\[exit code 0\]$")
_COMMAND_LINES, _RESULT_LINES, _FAILURE_LINES, _DIFF_LINES, _NEW_FILE_LINES = 6, 4, 10, 40, 12
_TITLE_CHARS = 300


def title(call: Event, *, full: bool = False) -> Text:
    verb, subject = call_title(call.data["tool"], call.data["arguments"])
    lines = visible(subject).split("\n")
    if not full:
        more = [f"… {len(lines) - _COMMAND_LINES} more lines"] if len(lines) > _COMMAND_LINES + 1 else []
        kept = lines[:_COMMAND_LINES] if more else lines
        lines = [*(line if len(line) <= _TITLE_CHARS else f"{line[:_TITLE_CHARS]}…" for line in kept), *more]
    return Text.assemble((printable(verb), "bold"), " ", "\n".join(lines), overflow="fold")


def finished_call(call: Event, result: Event, *, full: bool, with_diff: bool = True) -> tuple[RenderableType, bool]:
    """The call with its result folded, and whether it has more than its heading."""
    heading, data = title(call, full=full), result.data
    words, body = _SUCCESS.sub("", data["text"]), None
    if changes := data.get("diff"):
        marks = [line[:1] for line in changes.split("\n")[2:]]
        if "\\" not in marks:
            heading.append(f"  +{marks.count('+')}", "green").append(f" -{marks.count('-')}", "red")
        keep = _NEW_FILE_LINES if changes.startswith("--- /dev/null") else _DIFF_LINES
        body = diff(changes, None if full else keep) if with_diff else None
    elif data["ok"] and data["tool"] in _COUNTED and not full:
        count = len(words.splitlines())
        heading.append(f"  {count:,} line{'s' * (count != 1)}", "dim")
    elif words.strip():
        keep = (
            None if full or (not data["ok"] and len(words) < 400) else _RESULT_LINES if data["ok"] else _FAILURE_LINES
        )
        body = output(folded(words, keep, end=data["tool"] in _COMMANDS))
    shown = Group(heading, body) if body else heading
    return marked("green" if data["ok"] else "red", shown), body is not None


def marked(style: str, inner: RenderableType, mark: str = "●") -> Gutter:
    return Gutter(Text(f"{mark} ", style), inner)


def output(inner: RenderableType) -> Gutter:
    return Gutter(bar := Text("│ ", "dim"), inner, bar)


def question(pending: Pending, *, text_is_shown: bool = False) -> RenderableType:
    """All that is asked about, with nothing folded."""
    who = agent_name(pending.agent)
    heading, body = _about(pending)
    parts = [one_line(f"{who}: {heading}" if who else heading, "bold yellow"), *([] if text_is_shown else [body])]
    return Gutter(bar := Text("┃ ", "yellow"), Group(*parts), bar)


def _about(pending: Pending) -> tuple[str, RenderableType]:
    if pending.kind in ("question", "plan"):
        return "Question" if pending.kind == "question" else "Carry out this plan?", Markdown(pending.text)
    if pending.kind == "limit":
        return "A limit is reached", text(pending.text)
    if not pending.tool:
        words, hunk, changes = pending.text.partition("\n@@ ")  # a change to a test comes with its diff
        return "Allow this?", Group(text(visible(words)), *([diff(hunk[1:] + changes)] if hunk else []))
    arguments = pending.arguments or {}
    verb, subject = call_title(pending.tool, arguments)
    if pending.diff:
        return f"Allow this change to {visible(subject)}?", diff(pending.diff)
    if pending.tool == "code_execution_tool":
        return "Run this?", Gutter(Text(f"{verb} ", "bold"), text(visible(subject)))
    return f"Allow {pending.tool}?", Group(*(_argument(*each) for each in arguments.items()))


def _argument(name: str, value: Any) -> Gutter:
    shown = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return Gutter(Text(f"{visible(name)}: ", "dim"), text(visible(shown)))
