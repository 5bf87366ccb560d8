"""Turns a thread's events into what stays on the screen."""

from collections.abc import Iterator
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from ...events import Event
from ...results import Pending, Result
from ..narration import Narration, agent_name, answer_text
from ..rendering import summary
from . import calls
from .activity import Activity
from .blocks import Gutter, Markdown, folded, one_line, text

_STEPS = {"done": ("✓", "green", "dim"), "active": ("▸", "cyan", "bold"), "pending": ("○", "dim", "")}
_MARKS = {"[x] ": "✓", "[ ] ": "✗", "[?] ": "?"}
_GOAL_LINES = 20


class Transcript:
    """Call it with each event, and print what it returns. `activity` draws what is not finished yet."""

    def __init__(self, *, full: bool = False) -> None:
        self.activity = Activity()
        self.shows_goals = True
        """Off where the user has just typed the goal."""
        self.concluded = False
        """Whether the latest goal's answer and verdict have been drawn."""
        self._full = full
        self._narration = Narration()
        self._shown_questions: set[str] = set()
        self._asked: dict[str, Pending] = {}
        self._calls: dict[str, Event] = {}
        self._asked_diffs: set[str] = set()
        """The changes that an approval has shown, and that their results need not show again."""
        self._spaced = True
        self._last_call: tuple[Event, Event] | None = None

    def __call__(self, event: Event) -> list[RenderableType]:
        if event.kind == "call":  # kept through a pause, after which the log does not have it again
            self._calls[event.key] = event
        call = self._calls.pop(event.key, None) if event.kind == "result" else None
        self.activity(event)
        if self._narration.is_repeat(event):
            return []
        shown: list[RenderableType] = []
        for block, spaced in self._blocks(event, call):
            shown += self.placed(_under_agent(event.agent, block), spaced=spaced and "/" not in event.agent)
        return shown

    def placed(self, block: RenderableType, *, spaced: bool = True) -> list[RenderableType]:
        """The block with an empty line above it, unless it and the block before are both part of a tight list."""
        gap, self._spaced = spaced or self._spaced, spaced
        return [Text(), block] if gap else [block]

    def user(self, words: str) -> list[RenderableType]:
        return self.placed(_user(words, self._full))

    def question(self, pending: Pending) -> list[RenderableType]:
        self._asked.pop(pending.id, None)
        self._shown_questions.add(pending.id)
        return self.placed(self._question(pending))

    def unfolded(self) -> list[RenderableType]:
        """The latest call again, with all of its result."""
        return self.placed(calls.finished_call(*self._last_call, full=True)[0]) if self._last_call else []

    def unfinished(self) -> list[RenderableType]:
        """The calls that have no result yet."""
        waiting = [call for call in self.activity.calls.values() if call.data["tool"] != "call_subordinate"]
        blocks = (_under_agent(call.agent, calls.marked("yellow", calls.title(call), "○")) for call in waiting)
        return [row for block in blocks for row in self.placed(block, spaced=False)]

    def _blocks(self, event: Event, call: Event | None) -> Iterator[tuple[RenderableType, bool]]:
        """Each block, and whether it needs empty lines around it."""
        data, is_root = event.data, event.agent == "root"
        if event.kind == "reply":
            yield from self._asides(data, is_root)
        for words in self._narration.new_words(event):
            yield Markdown(f"```json\n{words}\n```" if words[:2] in ('{"', '["', "[{") else words), True
        match event.kind:
            case "goal" if is_root:
                self.concluded = False
                if self.shows_goals:
                    yield _user(data["text"], self._full), True
            case "goal":
                yield calls.marked("magenta", folded(data["text"], None if self._full else 1, ""), "▸"), False
            case "message" if is_root:
                yield _user(data["text"], self._full), True
            case "recall" if self._full:
                yield calls.marked("dim", folded(data["text"], None)), False
            case "recall" if count := data.get("count"):
                yield calls.marked("dim", Text(f"Recalled {count} item{'s' * (count != 1)}", "dim")), False
            case "plan":
                yield calls.marked("cyan", Group(Text("Plan", "bold"), *map(_step, data["steps"]))), True
            case "result" if call and not (data["ok"] and data["tool"] in ("update_plan", "ask_user")):
                self._last_call = call, event
                with_diff = data.get("diff") not in self._asked_diffs
                self._asked_diffs.discard(data.get("diff", ""))
                yield calls.finished_call(call, event, full=self._full or "whole" in data, with_diff=with_diff)
            case "check":
                yield _check(data, self._full), not data["ok"]
            case "verdict" if data["status"] == "rejected":
                yield calls.marked("red", Group(Text("Sent back", "bold red"), _reason(data, self._full)), "✗"), True
            case "pending" if data["id"] not in self._shown_questions:
                self._asked[data["id"]] = Pending(**data)
            case "answer":
                if asked := self._asked.pop(data["id"], None):
                    yield self._question(asked), True
                yield calls.marked("yellow", text(answer_text(event)), "→"), False
            case "notice":
                yield calls.marked("yellow", text(data["text"], "yellow"), "!"), False
            case "end" if data["status"] != "paused":
                self.concluded = True
                yield verdict(Result.model_validate(data)), True

    def _asides(self, data: dict[str, Any], is_root: bool) -> Iterator[tuple[RenderableType, bool]]:
        """A reply's reasoning, and the words of all but the root's planner."""
        if self._full and data["reasoning"].strip():
            yield text(data["reasoning"].strip(), "dim italic"), True
        plans = data["purpose"] == "planner"
        if data["text"].strip() and not (plans and is_root) and (self._full or (plans and data["calls"])):
            yield folded(data["text"], None if self._full else 1), False

    def _question(self, pending: Pending) -> RenderableType:
        self._asked_diffs.add(pending.diff)
        return calls.question(pending, text_is_shown=pending.text.strip() == self._narration.said)


def verdict(result: Result) -> Group:
    """The files changed, the verifier's checklist and the status."""
    rows: list[RenderableType] = []
    for line, style in summary(result):
        if mark := _MARKS.get(line[:4]):
            rows.append(calls.marked(style, text(line[4:]), mark))
        elif line[:1] == " ":  # a dim line only points to a call above, so it can be cut; a note cannot
            rows.append(Gutter(Text("  "), (one_line if style == "dim" else text)(line.strip(), style)))
        else:
            rows.append(text(line, style))
    return Group(*rows)


def _under_agent(agent: str, block: RenderableType) -> RenderableType:
    """Indent a subordinate's block by its depth, and add its name, since the blocks of siblings interleave."""
    if agent == "root":
        return block
    guide, label = Text("│ " * agent.count("/"), "dim"), text(f"{agent_name(agent)} ", "magenta")
    return Gutter(Text.assemble(guide, label), block, guide + Text(" " * label.cell_len))


def _user(words: str, full: bool) -> Gutter:
    lines = words.strip().split("\n")
    if len(lines) > _GOAL_LINES and not full:
        lines[_GOAL_LINES - 1 :] = [f"… {len(lines) - _GOAL_LINES + 1:,} more lines"]
    return calls.marked("bold cyan", text("\n".join(lines), "bold"), ">")


def _step(step: dict[str, str]) -> Gutter:
    mark, colour, style = _STEPS[step["state"]]
    return calls.marked(colour, text(step["step"], style), mark)


def _check(data: dict[str, Any], full: bool) -> Gutter:
    heading = Text.assemble(("Check ", "bold"), text(data["action"]), overflow="fold")
    shown = [calls.output(folded(data["output"], None if full else 10, end=True))] if full or not data["ok"] else []
    return calls.marked("green" if data["ok"] else "red", Group(heading, *shown))


def _reason(data: dict[str, Any], full: bool) -> RenderableType:
    first, _, rest = data["reason"].strip().partition("\n")
    return text(data["reason"]) if full else Group(text(first), *([one_line("…", "dim")] if rest else []))
