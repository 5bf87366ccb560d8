"""Draws a transcript on a terminal that has no prompt, as for `run` and `show`."""

from collections.abc import Sequence
from typing import TextIO

from rich.console import Group, RenderableType
from rich.live import Live

from ...events import Event
from ..rendering import Line
from .blocks import Safe, new_console
from .transcript import Transcript


class Terminal:
    def __init__(self, file: TextIO, *, full: bool) -> None:
        self.transcript = Transcript(full=full)
        self._console = new_console(file=file)
        self._live: Live | None = None

    def show(self, event: Event) -> None:
        self.print(self.transcript(event))
        if event.kind == "node" and self._live is None:
            self._live = Live(console=self._console, transient=True, get_renderable=self._draw, refresh_per_second=8)
            self._live.start()

    def print(self, blocks: Sequence[RenderableType]) -> None:
        if blocks:
            self._console.print(Safe(Group(*blocks)))

    def write(self, lines: Sequence[Line]) -> None:
        """Print lines without wrapping them, since one may be a command to copy."""
        for words, style in lines:
            self._console.print(words, style=style, soft_wrap=True)

    def close(self) -> None:
        if self._live:
            self._live.stop()
        self._live = None
        self.transcript.activity.forget_parts()

    def _draw(self) -> RenderableType:
        return Safe(Group("", self.transcript.activity.draw()), last=max(1, self._console.height - 2))
