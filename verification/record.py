"""What the journal holds of one goal: the agents' calls with their results, and the user's answers.

It holds none of the planner's reasoning: no replies, plans or responses.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..agent.step import Step
from ..events import Event
from ..knowledge.retrieval.history import passages, words
from ..messages import action_text, excerpt

_REASONING = ("response", "update_plan")
_LISTED_CHARS = 500
_MATCHES = 5


@dataclass(frozen=True)
class RecordedCall:
    id: str
    tool: str
    arguments: dict[str, Any]
    ok: bool
    result: str
    by: str = ""
    """The subordinate that made it."""

    @property
    def action(self) -> str:
        return action_text(self.tool, self.arguments)

    def line(self, chars: int = _LISTED_CHARS, query: str = "") -> str:
        """One line of JSON, so that nothing in a result can pass for another call or for the prompt."""
        call, result = (
            (passages(text, query, chars) if query else "") or excerpt(text, chars)
            for text in (self.action, self.result)
        )
        by = {"by_subordinate": self.by} if self.by else {}
        return json.dumps({"id": self.id, **by, "call": call, "ok": self.ok, "result": result}, ensure_ascii=False)


@dataclass(frozen=True)
class Record:
    started: float
    calls: Sequence[RecordedCall]
    answers: Sequence[tuple[str, str]]
    """What the user was asked, and what they said."""

    def get(self, id: str) -> RecordedCall | None:
        return next((call for call in self.calls if call.id == id), None)

    def latest(self, room: int) -> list[str]:
        """As many of the last calls as fit in `room` characters."""
        lines: list[str] = []
        for call in reversed(self.calls):
            if (room := room - len(line := call.line(min(_LISTED_CHARS, max(80, room // 3))))) < 0:
                break
            lines.append(line)
        return lines[::-1]

    def search(self, query: str, room: int) -> list[str]:
        """The call with this id, or those that share the most words with the query. Blocks."""
        if call := self.get(query.strip()):
            return [call.line(room // 2)]
        wanted = words(query)
        shared = {call.id: len(wanted & words(f"{call.tool} {call.action} {call.result}")) for call in self.calls}
        best = sorted((call for call in reversed(self.calls) if shared[call.id]), key=lambda call: -shared[call.id])
        return [call.line(room // _MATCHES // 2, query) for call in best[:_MATCHES]]


async def read_record(step: Step) -> Record:
    """The record of this agent and its subordinates, since it took up its goal."""
    path, log = step.agent["path"], step.services.reporter.log
    events = await log.after(await log.before_latest_goal(path))
    own = [event for event in events if f"{event.agent}/".startswith(f"{path}/") and not _verifies(event)]
    begun = {event.key: event.data for event in own if event.kind == "call"}
    asked = {event.data["id"]: event.data["text"] for event in own if event.kind == "pending"}
    ended = [
        (begun[event.key], event.data, event.agent.removeprefix(path).lstrip("/"))
        for event in own
        if event.kind == "result" and event.key in begun and event.data["tool"] not in _REASONING
    ]
    return Record(
        started=events[0].time if events else 0,
        calls=[
            RecordedCall(f"r{number}", call["tool"], call["arguments"], result["ok"], result["text"], by)
            for number, (call, result, by) in enumerate(ended, 1)
        ],
        answers=[
            (asked.get(event.data["id"], ""), event.data["text"])
            for event in own
            if event.kind == "answer" and event.data["text"]
        ],
    )


def _verifies(event: Event) -> bool:
    return event.agent.endswith(":verifier")
