"""Draws a transcript above the chat's prompt."""

import io
import sys
from collections.abc import Sequence

from rich.console import Group, RenderableType

from ...events import Event
from ..display.blocks import Safe, new_console, text
from ..display.transcript import Transcript
from .prompt import Prompt


class Screen:
    def __init__(self, prompt: Prompt) -> None:
        self.transcript = Transcript()
        self._prompt = prompt
        self._console = new_console(file=sys.stdout, color_system="standard")

    def __call__(self, event: Event) -> None:
        self.print(self.transcript(event))

    def replay(self, events: Sequence[Event]) -> None:
        """Start afresh with a thread's history. The goals that follow it are shown as they are typed."""
        self.transcript = Transcript()
        self.print([block for event in events for block in self.transcript(event)])
        self.transcript.activity.calls, self.transcript.shows_goals = {}, False

    def print(self, blocks: Sequence[RenderableType]) -> None:
        if blocks:
            self._prompt.print(self.render(Group(*blocks), self._prompt.columns))

    def show(self, block: RenderableType, *, spaced: bool = True) -> None:
        self.print(self.transcript.placed(block, spaced=spaced))

    def say(self, words: str, style: str = "") -> None:
        self.show(text(words, style))

    def render(self, block: RenderableType, columns: int, last: int = 0) -> str:
        self._console.width = columns
        with self._console.capture() as capture:
            self._console.print(Safe(block, last))
        return capture.get()


class StrayOutput(io.TextIOBase):
    """Stands in for standard error, so that a warning or a download's progress does not tear the prompt."""

    def __init__(self, screen: Screen) -> None:
        self._screen, self._unfinished = screen, ""

    def write(self, words: str) -> int:
        lines, _, self._unfinished = (self._unfinished + words).rpartition("\n")
        if lines.strip():
            self._screen.show(text(lines, "dim"), spaced=False)
        return len(words)
