"""Reads a thread's model, its spend and the use of its window off its events."""

from dataclasses import dataclass

from ..events import Event
from ..state import ROOT


@dataclass
class Meter:
    model: str = ""
    used: int = 0
    """The tokens of the root agent's last request and reply."""
    window: int = 0
    _earlier_goals: float = 0
    _this_goal: float = 0

    @property
    def spent(self) -> float:
        """US dollars, over all the thread's goals."""
        return self._earlier_goals + self._this_goal

    def __call__(self, event: Event) -> None:
        data = event.data
        if event.kind == "goal" and event.agent == ROOT:
            self.model, self._earlier_goals, self._this_goal = data["model"], self.spent, 0
        if event.kind == "reply":
            self._this_goal = max(self._this_goal, data.get("spent", data["usage"]["cost_usd"]))
        elif event.kind == "end":
            self._this_goal = data["usage"]["cost_usd"]
        if event.kind == "reply" and event.agent == ROOT and data["purpose"] == "planner":
            self.model = data["model"]
            if context := data.get("context"):
                self.used, self.window = context["used"], context["size"]
