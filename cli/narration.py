"""Decides which of a thread's events are news, for a terminal and for an editor."""

from ..events import Event
from ..state import ROOT

_ONCE = ("goal", "reply", "result", "check", "plan", "answer", "message", "recall", "verdict")
_SCOPES = {"once": "Allowed", "thread": "Allowed for this thread", "project": "Always allowed here"}


class Narration:
    def __init__(self) -> None:
        self.said = ""
        """The root agent's latest words."""
        self._seen: set[tuple[str, str]] = set()

    def is_repeat(self, event: Event) -> bool:
        """A step that runs again after a pause reports again. A notice that is keyed by its text is always news."""
        if event.kind not in _ONCE and (event.kind != "notice" or event.key == event.data["text"]):
            return False
        repeat = (event.kind, event.key) in self._seen
        self._seen.add((event.kind, event.key))
        return repeat

    def has_seen(self, kind: str, key: str) -> bool:
        return (kind, key) in self._seen

    def new_words(self, event: Event) -> list[str]:
        """What the root agent says. Its answer comes with its claim and again with the result, but is said once."""
        data, found, new = event.data, [], []
        if event.agent != ROOT:
            return []
        if event.kind == "goal":
            self.said = ""
        elif event.kind == "reply" and data["purpose"] == "planner":
            claim = data.get("claim") or ""
            found = [data["text"], "" if "${" in claim else claim]  # a variable is filled in only at the end
        elif event.kind in ("final", "end") and data["status"] != "paused":
            found = [data["answer"]]
        for words in map(str.strip, found):
            if words and words != self.said:
                new.append(words)
                self.said = words
        return new


def answer_text(event: Event) -> str:
    """What the user decided, from an `answer` event."""
    match event.data["decision"]:
        case "approve":
            return _SCOPES[event.data.get("scope", "once")]
        case "edit":
            return "Allowed, with your changes"
        case "reject":
            return f"Refused: {event.data['text']}" if event.data["text"] else "Refused"
    return event.data["text"]


def agent_name(agent: str) -> str:
    """Such as `tester`, `verifier` or `tester verifier`. The root has none."""
    return "" if agent == ROOT else agent.rpartition("/")[2].removeprefix(f"{ROOT}:").replace(":", " ")
