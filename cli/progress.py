"""Shows a run as it goes. A terminal is drawn on as the chat is; a pipe gets plain, whole lines."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, TextIO

from ..events import Event
from ..results import Pending
from .rendering import Line, lines, terms
from .terminal_text import printable

if TYPE_CHECKING:
    from .display.terminal import Terminal


class ProgressDisplay:
    """A listener for a run's events."""

    def __init__(self, thread: str, *, quiet: bool = False, full: bool = False, file: TextIO | None = None) -> None:
        self.thread = thread
        self._on_answer: Callable[[str], None] | None = None
        self.answered = False
        """Whether this goal's answer has been printed already."""
        self._quiet, self._full, self._file = quiet, full, file or sys.stderr
        self._answers_on_screen = sys.stdout.isatty()  # asked now, since rich puts its own file there while it draws
        self._held: list[Line] = []
        self._terminal: Terminal | None = None
        if self._file.isatty():
            from .display import terminal

            self._terminal = terminal.Terminal(self._file, full=full)

    @property
    def concluded(self) -> bool:
        """Whether the verdict has been drawn already."""
        return self._terminal is not None and self._terminal.transcript.concluded

    def __call__(self, event: Event) -> None:
        is_answer = event.kind in ("final", "end") and event.data["status"] != "paused" and event.data["answer"]
        if is_answer and self._terminal and not self._quiet and self._answers_on_screen:
            self.answered = True
        elif is_answer and event.kind == "final" and self._on_answer:
            self.close()
            self._on_answer(event.data["answer"])
            self.answered = True
        if self._quiet:
            return
        is_goal = event.kind == "goal" and event.agent == "root"
        if is_goal and self.thread:
            self.say(f"Thread {self.thread}", "dim")
        if self._terminal is None:
            self.write(self._without_answer(event))
            return
        with suppress(OSError):
            self._terminal.show(event)
        if is_goal:
            self.say(printable(terms(event.data)), "dim")

    def _without_answer(self, event: Event) -> list[Line]:
        """The event's lines. The root's prose waits for its verdict: if it is the answer, the result shows it."""
        data, is_root = event.data, event.agent == "root"
        if is_root and event.kind == "verdict" and data["status"] != "rejected":
            self._held = []
        released: list[Line] = []
        if is_root and event.kind in ("verdict", "reply", "call", "pending", "message", "end"):
            released, self._held = self._held, []
        if is_root and event.kind == "reply" and data["purpose"] == "planner" and not data["calls"] and not self._full:
            rest = lines(replace(event, data=data | {"text": ""}))
            self._held = [line for line in lines(event) if line not in rest]
            return released + rest
        return released + lines(event, full=self._full)

    def answer_early(self, on_answer: Callable[[str], None]) -> None:
        """Have the next answer printed as soon as it is known, before memory is updated."""
        self._on_answer, self.answered = on_answer, False

    def show_under_way(self, parts: Sequence[Event]) -> None:
        """Replace the live lines, as a watcher in another process does."""
        if self._terminal and not self._quiet:
            self._terminal.transcript.activity.forget_parts()
            for part in parts:
                self._terminal.show(part)

    def show_unfinished(self) -> None:
        """In a terminal a call is drawn with its result, so those that have none yet need this."""
        if self._terminal:
            self._terminal.print(self._terminal.transcript.unfinished())

    def show_question(self, pending: Pending) -> None:
        if self._terminal:
            self._terminal.print(self._terminal.transcript.question(pending))

    def say(self, text: str, style: str = "yellow") -> None:
        self.write([(text, style)])

    def write(self, shown: Sequence[Line]) -> None:
        with suppress(OSError):  # a closed pipe or terminal must not end the work
            if self._terminal:
                self._terminal.write(shown)
            elif shown:
                self._file.write("".join(f"{text}\n" for text, _ in shown))
                self._file.flush()

    def close(self) -> None:
        if self._terminal:
            self._terminal.close()
