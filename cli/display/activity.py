"""What is under way: the reply that streams, the tail of each command, and the tree of agents at work."""

import time
from collections.abc import Iterator
from dataclasses import replace

from rich.console import Group, RenderableType
from rich.text import Text

from ...events import Event
from .blocks import Gutter, Markdown, one_line
from .calls import marked, output, title

_DOING = {
    "memory": "Preparing",
    "planner": "Thinking",
    "poll": "Making attempts",
    "tool_executor": "Working",
    "delegate": "Waiting for subordinates",
    "goal_verifier": "Verifying",
    "memorize": "Finishing",
}
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_TAIL_LINES = 5
_KEPT_CHARS = 6000


class Activity:
    """Follows the events. Its tables are replaced and never changed, because rich draws from another thread."""

    def __init__(self) -> None:
        self.calls: dict[str, Event] = {}
        """Those that have no result yet, by key."""
        self._nodes: dict[str, str] = {}
        self._parts: dict[str, Event] = {}
        self._since = time.monotonic()

    def __call__(self, event: Event) -> None:
        if event.kind == "node":
            self._since = self._since if self._nodes else time.monotonic()
            self._nodes = self._nodes | {event.agent: event.data["text"]}
        elif event.kind in ("text", "reasoning", "output"):
            earlier = self._parts.get(event.key)
            words = (earlier.data["text"] if earlier and earlier.kind == event.kind else "") + event.data["text"]
            self._parts = self._parts | {event.key: replace(event, data={"text": _end_of(words)})}
        elif event.kind == "call":
            self.calls = self.calls | {event.key: event}
        elif event.kind in ("reply", "result", "check"):
            self._parts = {key: part for key, part in self._parts.items() if key != event.key}
            self.calls = {key: call for key, call in self.calls.items() if key != event.key}
        elif event.kind == "verdict" and event.agent != "root":
            self._nodes = {agent: node for agent, node in self._nodes.items() if agent != event.agent}
        elif event.kind == "end":
            self.calls = {}
            self.forget_parts()

    def forget_parts(self) -> None:
        self._nodes, self._parts = {}, {}

    def draw(self, hint: str = "", *, at_least: str = "") -> Group:
        """Draw all that is under way. `at_least` labels the spinner until the first node starts."""
        rows: list[RenderableType] = []
        for key, call in self.calls.items():
            if _owner(call) == "root" and call.data["tool"] not in ("call_subordinate", "update_plan"):
                rows.append(marked("cyan", Group(title(call), *self._tail(key)), "○"))
        for key, part in self._parts.items():
            if part.agent == "root" and part.kind == "text" and self._nodes.get("root") == "planner":
                rows.append(Markdown(part.data["text"]))
            elif _owner(part) == "root" and part.kind != "text" and key not in self.calls:
                rows.extend(self._tail(key))
        if doing := _DOING.get(self._nodes.get("root", ""), at_least):
            seconds = [f"{elapsed:.0f} s"] if self._nodes and (elapsed := time.monotonic() - self._since) >= 1 else []
            notes = " · ".join(filter(None, [*seconds, hint]))
            spinner = _SPINNER[int(time.monotonic() * 10) % len(_SPINNER)]
            rows += [*[Text()] * bool(rows), Text.assemble((f"{spinner} {doing}", "cyan"), (f"  {notes}", "dim"))]
        return Group(*rows, *self._tree("root"))

    def _tail(self, key: str, count: int = _TAIL_LINES) -> list[RenderableType]:
        if key not in self._parts:
            return []
        lines = self._parts[key].data["text"].rstrip().split("\n")[-count:]
        return [output(Group(*(one_line(line.rstrip("\r").rpartition("\r")[2], "dim") for line in lines)))]

    def _tree(self, superior: str) -> Iterator[RenderableType]:
        below = sorted(agent for agent in self._nodes if agent.rpartition("/")[0] == superior)
        for agent in below:
            call = next((call for call in self.calls.values() if _owner(call) == agent), None)
            doing = title(call).plain if call else _DOING.get(self._nodes[agent], "")
            line = one_line(f"{(name := agent.rpartition('/')[2])}  {doing}", "dim")
            line.stylize("not dim magenta", 0, len(name))
            first, rest = ("└ ", "  ") if agent == below[-1] else ("├ ", "│ ")
            inner = Group(line, *(self._tail(call.key, 1) if call else ()), *self._tree(agent))
            yield Gutter(Text(first, "dim"), inner, Text(rest, "dim"))


def _owner(event: Event) -> str:
    """A verifier's work is drawn under the agent whose claim it checks."""
    return event.agent.removesuffix(":verifier")


def _end_of(words: str) -> str:
    """Keep only the end of a long stream, so that drawing stays quick. A code block that is cut is opened again."""
    if len(words) <= _KEPT_CHARS:
        return words
    start, end = words[: -_KEPT_CHARS // 2], words[-_KEPT_CHARS // 2 :]
    return ("```\n" if start.count("```") % 2 else "") + end
