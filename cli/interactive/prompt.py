"""The bottom of the chat's screen: what is under way, a question, the text being typed and the status line.

All else is printed above it, into the terminal's own scrollback. This module imports only prompt_toolkit, so that
it takes keys while the rest loads.
"""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from prompt_toolkit import ANSI, Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import Completer, DynamicCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import History
from prompt_toolkit.layout import ConditionalContainer, Dimension, HSplit, Layout, Window
from prompt_toolkit.layout.controls import BufferControl, FormattedTextControl
from prompt_toolkit.layout.menus import CompletionsMenu
from prompt_toolkit.layout.processors import AfterInput, ConditionalProcessor, PasswordProcessor
from prompt_toolkit.output.defaults import create_output
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.styles import Style
from prompt_toolkit.widgets import SearchToolbar

from .keys import key_bindings

QUIET_SECONDS = 0.6
_FRAME_SECONDS = 0.1
_INPUT_LINES = 10
_STYLE = {
    "faint": "ansibrightblack",
    "mark": "ansicyan bold",
    "asking": "ansiyellow bold",
    "chosen": "ansicyan bold",
    "completion-menu": "bg:default fg:default",
    "completion-menu.completion.current": "noreverse bg:default ansicyan bold",
    "completion-menu.meta.completion": "bg:default ansibrightblack",
    "completion-menu.meta.completion.current": "bg:default ansicyan",
    "scrollbar.background": "bg:default",
    "scrollbar.button": "bg:default",
}


@dataclass
class Question:
    """A question at the prompt. It is `open` to an answer once it is shown, with no draft and no key just pressed."""

    options: Sequence[str]
    hint: str
    words: dict[str, int]
    """What can be typed in place of an option's number."""
    takes_text: bool
    secret: bool
    open: bool
    shown_at: float | None = None
    selected: int | None = None
    answer: asyncio.Future[int | str | None] = field(default_factory=asyncio.Future)


class Prompt:
    def __init__(self) -> None:
        self.lines: asyncio.Queue[str] = asyncio.Queue()
        """What the user has sent, other than answers."""
        self.leaving = asyncio.Event()
        self.question: Question | None = None
        self.note = ""
        """Takes the status line's place for a moment."""
        # The chat sets these once it has loaded.
        self.completer: Completer | None = None
        self.above: Callable[[int, int], str] = lambda columns, rows: ""
        self.status: Callable[[], str] = lambda: ""
        self.is_busy: Callable[[], bool] = lambda: False
        self.is_command: Callable[[str], bool] = lambda line: False
        self.interrupt: Callable[[], None] = lambda: None
        self.unfold: Callable[[], None] = lambda: None

        self._unprinted: list[str] = []
        self._last_key = 0.0
        self.buffer = Buffer(
            completer=DynamicCompleter(lambda: self.completer),
            complete_while_typing=Condition(lambda: not (self.question and self.question.secret)),
            tempfile_suffix=".md",
        )
        output = create_output()
        if isinstance(output, Vt100_Output):
            output.enable_cpr = False  # nothing here needs the cursor's row, and not every terminal tells it
        self.app: Application[None] = Application(
            self._layout(),
            Style.from_dict(_STYLE),
            key_bindings=key_bindings(self),
            erase_when_done=True,
            min_redraw_interval=0.03,
            before_render=lambda _: self._before_render(),
            output=output,
        )
        self.app.ttimeoutlen = 0.05
        self.app.key_processor.before_key_press += lambda _: self._key_pressed()

    @property
    def columns(self) -> int:
        return self.app.output.get_size().columns

    async def run(self) -> None:
        """Take keys until cancelled, or until the terminal is gone."""
        clock = asyncio.create_task(self._tick())
        try:
            with suppress(EOFError, OSError):
                await self.app.run_async(set_exception_handler=False)
        finally:
            clock.cancel()
            self.leaving.set()
            with suppress(OSError):
                self._flush()

    def print(self, text: str) -> None:
        """Print above the prompt. Escape codes are passed on, so `text` must be Retinue's own drawing."""
        self._unprinted.append(text)
        self.app.invalidate()

    def set_draft(self, text: str) -> None:
        self.buffer.reset(Document(text))

    def use_history(self, history: History) -> None:
        """Load the history into the buffer, which otherwise does not see lines that were added to it."""
        self.buffer.history = history
        self.buffer.reset(self.buffer.document)
        self.app.invalidate()

    async def choose(
        self, options: Sequence[str], hint: str, *, words: dict[str, int] | None = None
    ) -> int | str | None:
        """An option's index, a text if there are no options, or `None` at Escape. No key pressed earlier counts."""
        return await self._ask(Question(options, hint, words or {}, not options, False, open=False))

    async def follow_up(self, hint: str, *, start: str = "", secret: bool = False) -> str | None:
        """The text that a choice just made calls for, or `None` at Escape."""
        self.set_draft(start + self.buffer.text)
        answer = await self._ask(Question((), hint, {}, True, secret, open=True))
        return None if answer is None else str(answer)

    def answer(self, answer: int | str | None) -> None:
        if question := self.question:
            self.question = None
            if question.open and question.takes_text:
                self.set_draft("")
            question.answer.set_result(answer)

    async def _ask(self, question: Question) -> int | str | None:
        self.question = question
        self.app.invalidate()
        try:
            return await question.answer
        finally:
            self.question = None
            self.app.invalidate()

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(_FRAME_SECONDS)
            question = self.question
            if question and not question.open and question.shown_at and not self.buffer.text:
                question.open = time.monotonic() - max(question.shown_at, self._last_key) >= QUIET_SECONDS
                self.app.invalidate()
            elif not question and self.is_busy():
                self.app.invalidate()

    def _key_pressed(self) -> None:
        self._last_key = time.monotonic()

    def _before_render(self) -> None:
        if self._unprinted and not self.app.is_done:
            self.app.renderer.erase()
            self.app.output.enable_bracketed_paste()  # which erasing turned off
            self._flush()
        if self.question and self.question.shown_at is None:
            self.question.shown_at = time.monotonic()

    def _flush(self) -> None:
        text, self._unprinted = "".join(self._unprinted), []
        self.app.output.write_raw(text)
        self.app.output.flush()

    def _layout(self) -> Layout:
        def text(get: Callable[[], ANSI | StyleAndTextTuples], *, wrap: bool = False) -> Window:
            return Window(FormattedTextControl(get), dont_extend_height=True, wrap_lines=wrap)

        search = SearchToolbar(ignore_case=True, backward_search_prompt="Search history: ")
        secret = Condition(lambda: bool(self.question and self.question.secret))
        placeholder = AfterInput(lambda: "" if self.buffer.text else self._placeholder(), "class:faint")
        typing = Window(
            BufferControl(
                self.buffer,
                [ConditionalProcessor(PasswordProcessor(), secret), placeholder],
                search_buffer_control=search.control,
                preview_search=True,
            ),
            height=Dimension(min=1, max=_INPUT_LINES),
            dont_extend_height=True,
            wrap_lines=True,
            get_line_prefix=lambda line, wrap: [("class:mark", "  " if line or wrap else "> ")],
        )
        has_options = Condition(lambda: bool(self.question and self.question.options))
        parts = [
            text(self._above),
            ConditionalContainer(text(self._options, wrap=True), has_options),
            typing,
            search,
            CompletionsMenu(max_height=8),
            text(self._status),
            Window(height=Dimension(preferred=0)),
        ]
        return Layout(HSplit(parts), typing)

    def _above(self) -> ANSI:
        size = self.app.output.get_size()
        below = 4 + min(self.buffer.document.line_count, _INPUT_LINES) + 8 * bool(self.buffer.complete_state)
        below += len(self.question.options) if self.question else 0
        drawn = self.above(size.columns, max(1, size.rows - below))
        return ANSI(f"\n{drawn}" if drawn else "")

    def _options(self) -> StyleAndTextTuples:
        shown: StyleAndTextTuples = []
        if (question := self.question) is None:
            return shown
        for index, option in enumerate(question.options):
            chosen = index == question.selected
            number, label = ("class:chosen",) * 2 if chosen else ("class:asking", "")
            shown.append((number if question.open else "class:faint", f"{'▸' if chosen else ' '} {index + 1} "))
            shown.append((label if question.open else "class:faint", f"{option}\n"))
        return shown

    def _placeholder(self) -> str:
        if self.question:
            return self.question.hint if self.question.open else ""
        return "Type to steer it" if self.is_busy() else "Give a goal; / for commands, @ for files, ! for your shell"

    def _status(self) -> StyleAndTextTuples:
        if self.question and self.buffer.text:
            if not self.question.open:
                return [("class:asking", "  A question is waiting. Send or clear your message to answer it.")]
            if self.question.takes_text:
                return [("class:faint", f"  {self.question.hint}")]
        return [("class:asking", f"  {self.note}")] if self.note else [("class:faint", f"  {self.status()}")]
