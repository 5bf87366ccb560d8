"""The chat: takes each line that the user sends as a goal, a message, a `/` command or a `!` command."""

import asyncio
import os
import shlex
import traceback
from collections.abc import Coroutine
from contextlib import redirect_stderr, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from prompt_toolkit.completion import ThreadedCompleter
from prompt_toolkit.history import FileHistory
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from ...computer.workspace import Workspace
from ...errors import RetinueError, UsageError
from ...messages import excerpt
from ...results import Result
from ...threads.actions import threads_in
from ...threads.conversation import Conversation
from ...threads.runner import new_thread_id
from .. import slash_commands
from ..display.blocks import diff, one_line, text
from ..rendering import service_lines
from ..session import LEAVE, thread_to_open
from ..slash_commands import Command, Output, Work
from ..terminal_text import printable
from .completion import ChatCompleter
from .first_model import choose_model
from .keys import KEYS
from .prompt import Prompt
from .questions import ask
from .screen import Screen, StrayOutput
from .shell import run_in_shell

_SHOWN_GOALS = 10
_LISTED_THREADS = 9
_SHELL_CHARS = 8000
_PAUSE_SECONDS = 10


class Chat:
    _conversation: Conversation

    def __init__(self, prompt: Prompt, settings: dict[str, Any]) -> None:
        self._prompt, self._screen, self._given = prompt, Screen(prompt), settings
        self._commands: dict[str, Command] = {}
        self._goal: asyncio.Task[None] | None = None
        self._command: asyncio.Task[None] | None = None
        self._shell_runs: list[tuple[str, str]] = []
        self._default_model = ""
        self._lookup: asyncio.Task[None] | None = None

    async def run(self, thread: str | None, *, last: bool, pick: bool) -> None:
        self._conversation = Conversation(
            await thread_to_open(thread, self._given, last=last), self._given, self._screen
        )
        await self._conversation.open()
        with redirect_stderr(StrayOutput(self._screen)):  # pyright: ignore[reportArgumentType]
            tasks = [asyncio.create_task(self._serve(pick)), asyncio.create_task(self._prompt.leaving.wait())]
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for task in tasks:
                    task.cancel()
                await self._leave()
            done.pop().result()

    @property
    def _working(self) -> bool:
        return self._goal is not None and not self._goal.done()

    async def _serve(self, pick: bool) -> None:
        prompt, runner = self._prompt, self._conversation.runner
        prompt.above, prompt.status, prompt.interrupt = self._above, self._status, self._interrupt
        prompt.is_busy = lambda: self._working or self._command is not None
        prompt.is_command = lambda line: (slash_commands.parse(line) or ("",))[0] in self._commands
        prompt.unfold = lambda: self._screen.print(self._screen.transcript.unfolded())
        prompt.use_history(history := await asyncio.to_thread(_history, runner.settings.home))
        if await self._conversation.needs_model():
            if not await choose_model(prompt, self._screen, runner.settings, runner.services.models):
                return
            await self._conversation.open()
        self._lookup = asyncio.create_task(self._find_default_model())
        await self._load_commands()
        if pick:
            await self._guarded(self._threads(self._conversation, ""))
        else:
            await self._show_thread()
        while (line := await prompt.lines.get()).strip() not in LEAVE:
            with suppress(OSError):
                history.append_string(self._conversation.runner.services.mask(line))
                prompt.use_history(history)
            self._command = asyncio.create_task(self._guarded(self._take(line)))
            await asyncio.wait([self._command])
            self._command = None
            prompt.app.invalidate()

    async def _find_default_model(self) -> None:
        """Name the model for the status line before the first goal does. That goal reports any failure."""
        if not self._conversation.settings.model:
            with suppress(Exception):
                self._default_model = (await self._conversation.runner.services.models.offers())[0].name
                self._prompt.app.invalidate()

    async def _guarded(self, work: Coroutine[Any, Any, object]) -> None:
        """Run a goal or a command, and show its error, so that no failure ends the chat."""
        try:
            await work
        except (RetinueError, OSError) as error:
            self._screen.say(f"Error: {error}", "red")
        except Exception:
            self._screen.say(traceback.format_exc().rstrip(), "red")

    async def _take(self, line: str) -> None:
        if named := slash_commands.parse(line):
            await self._load_commands()
            command = self._commands.get(named[0])
            if command is None or (self._working and not command.at_any_time):
                self._hand_back(line)
                slash_commands.find(self._commands, named[0])
                raise UsageError(f"/{named[0]} must wait until the goal ends; Esc interrupts it.")
            self._screen.print(self._screen.transcript.user(line))
            self._show(await command.run(self._conversation, named[1].strip()))
        elif line.startswith("!") and line[1:].strip():
            if self._working:  # what it changed would count as the thread's, and /undo would take it back
                self._hand_back(line)
                raise UsageError("A ! command must wait until the goal ends; Esc interrupts it.")
            output = await run_in_shell(line[1:].strip(), self._conversation.settings.workspace, self._screen)
            self._shell_runs = [*self._shell_runs[-4:], (line[1:].strip(), excerpt(output, _SHELL_CHARS))]
        elif self._working:
            try:
                await self._conversation.steer(line)
            except UsageError:
                self._hand_back(line)
                raise
            if not self._working and self._conversation.unread:  # the goal ended meanwhile
                self._show(Work(""))
        else:
            self._screen.print(self._screen.transcript.user(line))
            self._show(Work(line))

    def _hand_back(self, line: str) -> None:
        """Put a line that could not be taken back into the prompt, unless the user has begun another."""
        if not self._prompt.buffer.text:
            self._prompt.set_draft(line)

    def _show(self, outcome: Output | Work | None) -> None:
        if isinstance(outcome, Work):
            self._goal = asyncio.create_task(self._guarded(self._work(outcome.goal)))
            self._goal.add_done_callback(lambda _: self._prompt.app.invalidate())
        elif outcome:
            self._screen.show(_drawn(outcome))

    async def _work(self, goal: str | None) -> None:
        """Start a goal, or with `None` resume the paused one. A message that came too late for it is the next goal."""
        conversation, asker = self._conversation, partial(ask, self._prompt, self._screen)
        while True:
            if goal is None:
                result = await conversation.resume(asker)
            else:
                for message in conversation.unread:
                    self._screen.print(self._screen.transcript.user(message))
                result = await conversation.start(self._with_shell_runs(goal), asker)
            if result.status == "paused":
                self._show_pause(result)
                return
            if not conversation.unread or conversation.interrupted:
                return
            goal = ""

    def _with_shell_runs(self, goal: str) -> str:
        runs, self._shell_runs = self._shell_runs, []
        prompts = self._conversation.runner.services.prompts
        return prompts.render("user_commands", text=goal, commands=runs) if runs else goal

    def _show_pause(self, result: Result) -> None:
        if self._conversation.interrupted:
            why = "Interrupted."
        else:
            why = "Paused." if any(each.answerable for each in result.pending) else f"Paused: {result.reason}"
        hint = " Say what to do instead, or /resume to go on."
        self._screen.show(Text.assemble(text(why, "yellow"), (hint, "dim")))

    def _interrupt(self) -> None:
        if self._command:
            self._command.cancel()
        if self._working and not self._conversation.interrupted:
            self._screen.print(self._screen.transcript.unfinished())
            self._conversation.interrupt()

    async def _leave(self) -> None:
        self._prompt.leaving.set()
        self._interrupt()
        self._prompt.answer(None)
        if self._lookup:
            self._lookup.cancel()
        if running := [task for task in (self._goal, self._command) if task]:
            _, late = await asyncio.wait(running, timeout=_PAUSE_SECONDS)
            for task in late:
                task.cancel()
            await asyncio.wait(running)
        used = await self._conversation.stored()
        await self._close(self._conversation)
        if used:
            self._screen.say(f"Go on with: retinue chat --thread {shlex.quote(used.id)}", "dim")

    async def _close(self, conversation: Conversation) -> None:
        for line in service_lines(await conversation.close(), conversation.thread):
            self._screen.say(line, "yellow")

    async def _switch(self, thread: str) -> None:
        """Go to another thread. What was set with a command, such as the model, still holds."""
        earlier = self._conversation
        await (opened := Conversation(thread, earlier.given, self._screen)).open()
        self._conversation, self._shell_runs = opened, []
        await self._close(earlier)
        await self._show_thread()

    async def _show_thread(self) -> None:
        conversation, screen = self._conversation, self._screen
        place = f"  {_short(conversation.settings.workspace)} · thread {conversation.thread}"
        screen.show(Text.assemble(("Retinue", "bold cyan"), text(place, "dim")))
        events = await conversation.history()
        starts = [index for index, event in enumerate(events) if (event.kind, event.agent) == ("goal", "root")]
        if len(starts) > _SHOWN_GOALS:
            screen.say(f"… {len(starts) - _SHOWN_GOALS} earlier goals; `retinue show` has them all.", "dim")
            events = events[starts[-_SHOWN_GOALS] :]
        screen.replay(events)
        if (stored := await conversation.stored()) is None or stored.finished:
            return
        if await conversation.threads.running(stored.id):
            screen.say("This thread is running in another process; `retinue show --follow` watches it.", "yellow")
        elif await conversation.waiting():
            self._show(Work())
        else:
            screen.say("Its last goal is paused; /resume goes on with it.", "yellow")

    async def _load_commands(self) -> None:
        own = {
            "threads": Command("[WORDS]", "Go to another thread of this folder", self._threads),
            "new": Command("", "Start a new thread", lambda *_: self._switch(new_thread_id())),
            "exit": Command("", "Leave, as Ctrl-D does", self._exit, at_any_time=True),
        }
        first = {"help": Command("", "List the commands and the keys", self._help, at_any_time=True)}
        self._commands = first | await slash_commands.available(self._conversation) | first | own
        self._prompt.completer = ThreadedCompleter(
            ChatCompleter(self._commands, Workspace(self._conversation.settings))
        )

    async def _help(self, *_: object) -> None:
        table = Table.grid(padding=(0, 2))
        table.add_column(no_wrap=True)
        for name, command in self._commands.items():
            usage = Text.assemble(text(f"/{name} ", "cyan"), (command.arguments, "dim"))
            table.add_row(usage, text(excerpt(command.summary, 200).replace("\n", " ")))
        table.add_row()
        for key, meaning in KEYS.items():
            table.add_row(Text(key, "cyan"), Text(meaning))
        self._screen.show(table)

    async def _exit(self, *_: object) -> None:
        self._prompt.leaving.set()

    async def _threads(self, conversation: Conversation, words: str) -> None:
        found = await threads_in(conversation.threads, conversation.settings.workspace, words)
        if not (others := [each for each in found if each.id != conversation.thread]):
            return self._screen.say(f"No other thread of this folder{' matches' if words else ' exists yet'}.")
        if len(others) > _LISTED_THREADS:
            self._screen.say(f"The latest {_LISTED_THREADS} of {len(others)}; /threads WORDS searches them all.", "dim")
        labels = []
        for each in others[:_LISTED_THREADS]:
            status = await conversation.threads.status(each)
            row = one_line(f"{datetime.fromtimestamp(each.updated):%b %d %H:%M}  {status:<10}  {each.title}")
            row.truncate(max(40, self._prompt.columns - 5))  # the rest is for the number
            labels.append(row.plain)
        if isinstance(index := await self._prompt.choose(labels, "Press a number; Esc stays here"), int):
            await self._switch(others[index].id)
        return None

    def _above(self, columns: int, rows: int) -> str:
        """Draw what is under way, and the user's messages that the agent has yet to read."""
        shown: list[RenderableType] = []
        if self._prompt.is_busy() and not self._prompt.question:
            hint = "stopping…" if self._working and self._conversation.interrupted else "Esc interrupts"
            at_least = "Starting" if self._working else "Working"
            shown.append(self._screen.transcript.activity.draw(hint, at_least=at_least))
        shown += (one_line(f"↳ Not read yet: {message}", "yellow") for message in self._conversation.unread)
        return self._screen.render(Group(*shown), columns - 1, rows) if shown else ""

    def _status(self) -> str:
        meter, settings = self._conversation.meter, self._conversation.settings
        parts = [
            (meter.model or settings.model or self._default_model).rpartition("/")[2],
            f"${meter.spent:.2f}" if meter.spent >= 0.1 or not meter.spent else f"${meter.spent:.3f}",
            f"{meter.used / meter.window:.0%} of {meter.window // 1000:,}k window" if meter.window else "",
            "plan mode" * settings.plan,
            f"{len(settings.checks)} check{'s' * (len(settings.checks) != 1)}" * bool(settings.checks),
        ]
        return printable(" · ".join(filter(None, parts)))


def _drawn(output: Output) -> RenderableType:
    if output.form == "diff":
        return diff(output.text, names=True)
    return Group(*map(one_line, output.text.splitlines())) if output.form == "rows" else text(output.text)


def _history(home: Path) -> FileHistory:
    with suppress(OSError):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / "history").touch(mode=0o600)
    return FileHistory(home / "history")


def _short(folder: Path) -> str:
    home = os.path.expanduser("~")  # noqa: PTH111 - Path.home() raises for a user who has none
    return f"~/{folder.relative_to(home)}" if folder.is_relative_to(home) else str(folder)
