"""Turns events and results into plain lines, as for a pipe. A model's or a command's text is never read as markup."""

import json
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from ..events import Event
from ..messages import action_text
from ..results import Result, Service
from .call_titles import call_title
from .terminal_text import printable

Line = tuple[str, str]
"""Text, and its style in Rich's notation."""

VERDICT_STYLES = {"achieved": "bold green", "answered": "green", "failed": "bold red", "rejected": "red"}
_MARKS = {"done": "[x]", "active": "[>]", "pending": "[ ]"}
_RULINGS = {True: ("[x]", "green"), False: ("[ ]", "red"), None: ("[?]", "yellow")}
_LISTED_FILES = 12
_SHOWN_LINES = 14
_SHOWN_WIDTH = 400


def prefix(agent: str) -> str:
    """Indents by depth and names the agent, so that parallel subordinates stay apart in a pipe."""
    name = agent.removeprefix("root").lstrip("/:")
    return f"{'  ' * agent.count('/')}[{name}] " if name else ""


def usage_text(usage: dict[str, Any]) -> str:
    calls = f"{usage['model_calls']} call{'s' * (usage['model_calls'] != 1)}"
    return f"{calls}, {usage['input_tokens']:,} tokens in, {usage['output_tokens']:,} out, ${usage['cost_usd']:.4f}"


def terms(goal: dict[str, Any]) -> str:
    limits = f", up to {goal['max_steps']} steps and {goal['budget']} USD" if "budget" in goal else ""
    return f"Model {goal['model']}, as {goal['persona']}{limits}"


def summary(result: Result) -> list[Line]:
    """How a run ended, but for its answer: what it changed and left running, the checklist and the status."""
    shown: list[Line] = []
    if result.files_changed:
        shown.append((f"Files changed: {_some(result.files_changed)}", "dim"))
    if result.not_covered:
        shown.append((f"Undo does not cover: {_some(list(result.not_covered))}", "yellow"))
    if result.installed:
        shown.append((f"Installed for Retinue only, not in your shell: {', '.join(result.installed)}", "dim"))
    shown += [(line, "yellow") for line in service_lines(result.services, result.thread_id)]
    reason = f": {result.reason}" if result.status not in ("achieved", "answered") else ""
    status = f"{result.status.capitalize()} ({usage_text(result.usage.model_dump())}){reason}"
    shown += [*checklist(result), (status, VERDICT_STYLES.get(result.status, "bold yellow"))]
    return [(printable(line), style) for line, style in shown]


def _some(paths: Sequence[str]) -> str:
    more = f", and {len(paths) - _LISTED_FILES} more" if len(paths) > _LISTED_FILES else ""
    return ", ".join(paths[:_LISTED_FILES]) + more


def service_lines(services: Sequence[Service], thread: str) -> Iterator[str]:
    for service in services:
        ports = f" (port {', '.join(map(str, service.ports))})" if service.ports else ""
        yield f"{'Ended' if service.state == 'ended' else 'Still running'}: {service.command}{ports}"
    if any(service.state == "kept" for service in services):
        yield f"End what is running with: retinue stop {shlex.quote(thread)}"


def checklist(result: Result) -> list[Line]:
    """Each criterion with its ruling, and under it the observation that settles it."""
    shown: list[Line] = []
    for criterion in result.criteria:
        mark, style = _RULINGS[criterion.met]
        shown.append((f"{mark} {_one_line(criterion.text)}", style))
        if criterion.note and not criterion.met:
            shown.append((f"    {_one_line(criterion.note)}", ""))
        if criterion.evidence is not None:
            seen = result.evidence[criterion.evidence]
            shown.append((f"    {seen.source}: {_one_line(seen.action, 100)}", "dim"))
    if result.tests_changed:
        shown.append((_one_line(f"Tests or checks changed: {', '.join(result.tests_changed)}"), "yellow"))
    return shown


def _one_line(text: str, width: int = _SHOWN_WIDTH) -> str:
    line = printable(" ".join(text.split()))
    return line if len(line) <= width else f"{line[:width]}…"


def lines(event: Event, *, full: bool = False) -> list[Line]:
    start = prefix(event.agent)
    return [
        (start + printable(line), style)
        for text, style in _parts(event.kind, event.data)
        for line in (text.rstrip().splitlines() if full else _abridged(text))
    ]


def _parts(kind: str, data: dict[str, Any]) -> Iterator[Line]:
    match kind:
        case "goal":
            yield f"Goal: {data['text']}", "bold"
            yield terms(data), "dim"
        case "message":
            yield f"You: {data['text']}", "bold"
        case "recall" if data.get("count", 1):  # with none, the text is only a briefing for the model
            yield data["text"], "dim magenta"
        case "reply":
            yield data["reasoning"], "dim italic"
            yield data["text"] if data["calls"] or data["purpose"] == "planner" else "", ""
            yield f"· {usage_text(data['usage'])}", "dim"
        case "plan":
            yield "\n".join(["Plan:", *(f"  {_MARKS[each['state']]} {each['step']}" for each in data["steps"])]), "cyan"
        case "call" if data["tool"] != "update_plan":
            yield _call(data["tool"], data["arguments"]), "blue"
        case "result" if data["tool"] != "update_plan" or not data["ok"]:
            yield _indented(data["text"]), "dim" if data["ok"] else "red"
            if data["tool"] == "edit_file":
                yield _indented(data.get("diff", "")), ""
        case "check":
            yield f"Check {'passed' if data['ok'] else 'failed'}: {data['action']}", "green" if data["ok"] else "red"
            yield _indented(data["output"]), "dim"
        case "verdict":
            reason = f": {data['reason']}" if data["reason"] else ""
            yield f"Verdict: {data['status']}{reason}", VERDICT_STYLES.get(data["status"], "bold yellow")
        case "pending" if data["kind"] != "stop":
            yield f"Waiting ({data['id']}): {data['text']}", "yellow"
            yield _indented(data.get("diff", "")), ""
        case "answer" if data["decision"] == "edit":
            yield f"Answer ({data['id']}): changed to {json.dumps(data['arguments'], ensure_ascii=False)}", "yellow"
        case "answer":
            yield f"Answer ({data['id']}): {data['text'] or data['decision']}", "yellow"
        case "notice":
            yield data["text"], "yellow"


def _call(tool: str, arguments: dict[str, Any]) -> str:
    if tool == "code_execution_tool" and arguments.get("code"):
        return " ".join(call_title(tool, arguments))
    if tool == "write_file" and isinstance(arguments.get("content"), str):
        return f"→ write_file {arguments.get('path')}\n{_indented(arguments['content'])}"
    if tool == "edit_file":
        return f"→ edit_file {arguments.get('path')}"
    if tool == "call_subordinate":
        return f"→ delegate to {arguments.get('name')}"
    return f"→ {action_text(tool, arguments)}"


def _indented(text: str) -> str:
    return "\n".join(f"  {line}" for line in text.splitlines())


def _abridged(text: str) -> list[str]:
    shown = [line if len(line) <= _SHOWN_WIDTH else f"{line[:_SHOWN_WIDTH]}…" for line in text.rstrip().splitlines()]
    if len(shown) <= _SHOWN_LINES + 1:
        return shown
    half = _SHOWN_LINES // 2
    return [*shown[:half], f"  … {len(shown) - _SHOWN_LINES} more lines", *shown[-half:]]
