"""One thread that a person talks to, goal after goal. The chat and an editor are both views of it."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from typing import Any

from ..agent.access import with_grants
from ..agent.leftovers import as_services
from ..agent.tool_call import TERMINAL_TOOLS
from ..checkpoints import keys
from ..checkpoints.event_log import EventLog
from ..checkpoints.journal import Journal
from ..checkpoints.threads import Thread, Threads
from ..computer.computer import Computer
from ..errors import RetinueError, UsageError
from ..events import Event, Listener
from ..models.embedded.weights import Weights
from ..results import Answer, Pending, Result, Service
from ..settings import LOCAL_USER, Settings
from ..state import ROOT
from ..tools.tool import Tool
from .actions import send_message, store_answer, unanswered
from .meter import Meter
from .runner import ThreadRunner, open_thread
from .stopping import record_services

Ask = Callable[[Pending], Awaitable[Answer | None]]
"""Puts a question to the user. `None` leaves it open, and the thread paused."""

_INTERRUPT_SECONDS = 3


class Conversation:
    """Runs goals in one thread, whose terminals stay open between them. Call `open` first, and `close` last."""

    runner: ThreadRunner

    def __init__(self, thread: str, given: Mapping[str, Any], listener: Listener, tools: Sequence[Tool] = ()) -> None:
        self.thread, self.given, self.meter = thread, dict(given), Meter()
        self.unread: list[str] = []
        """The user's messages that the root agent has not read yet."""
        self.interrupted = False
        self.tools = tools
        """More tools, which count from the next `open`."""
        self._listener = listener
        self._opened: AsyncExitStack | None = None
        self._resuming = self._has_run = False
        self._takes_messages = asyncio.Event()
        self._commands: dict[str, Event] = {}

    @property
    def settings(self) -> Settings:
        return self.runner.settings

    @property
    def threads(self) -> Threads:
        return self.runner.services.threads

    async def open(self, *, resuming: bool = False, **changes: Any) -> ThreadRunner:
        """Read the settings afresh, with `changes` over those that were given. If that fails, nothing changes."""
        given = self.given | changes
        async with AsyncExitStack() as stack:
            opening = open_thread(
                self.thread, given | {"keep_running": True}, resuming=resuming, tools=self.tools, on_event=self._hear
            )
            runner = await stack.enter_async_context(opening)
            await runner.services.check(runner.settings)
            if "model" in changes:
                await runner.services.models.is_embedded()  # refuses a name that nothing could serve
            earlier, self._opened = self._opened, stack.pop_all()
        self.runner, self.given, self._resuming = runner, given, resuming
        if earlier:
            await earlier.aclose()
        return runner

    async def needs_model(self) -> bool:
        """Whether a goal would start a download that the user has not asked for."""
        settings = self.settings
        if settings.model or settings.models or settings.provider or settings.base_url:
            return False
        if not await self.runner.services.models.is_embedded():
            return False
        weights = Weights(settings)
        return await asyncio.to_thread(lambda: weights.facts(weights.default()).gigabytes is None)

    async def for_new_goal(self) -> ThreadRunner:
        return await self.open() if self._resuming else self.runner

    async def for_paused_goal(self) -> ThreadRunner:
        """Open the thread with the settings of its paused goal, its checks among them."""
        if (stored := await self.stored()) is None or stored.finished:
            raise UsageError("Nothing is paused; give a goal.")
        return await self.open(resuming=True)

    async def stored(self) -> Thread | None:
        return await self.threads.find(self.thread, LOCAL_USER)

    async def history(self) -> list[Event]:
        events = await EventLog(self.threads.database, self.thread).after()
        self.meter = Meter()
        for event in events:
            self.meter(event)
        return events

    async def waiting(self) -> list[Pending]:
        return await unanswered(self.threads, stored) if (stored := await self.stored()) else []

    async def start(self, goal: str, ask: Ask, images: Sequence[str] = ()) -> Result:
        """Work on a goal, which takes the place of one that is paused. Messages that were never read go with it."""
        self._begin()
        goal, self.unread = "\n\n".join(filter(None, [*self.unread, goal])), []
        try:
            return await self._attend((await self.for_new_goal()).start(goal, images), ask)
        finally:
            self._takes_messages.set()

    async def resume(self, ask: Ask) -> Result:
        self._begin()
        try:
            return await self._attend((await self.for_paused_goal()).go_on(), ask)
        finally:
            self._takes_messages.set()

    async def answer(self, pending: Pending, answer: Answer) -> None:
        await store_answer(self.threads, await self.runner.stored(), pending, answer, self.settings)

    async def steer(self, text: str) -> None:
        """Send a message to the goal that is being worked on."""
        await self._takes_messages.wait()  # before its first event, the inbox is still the last goal's
        self.unread.append(masked := self.runner.services.mask(text))
        try:
            await send_message(self.threads, self.thread, text, self.settings)
        except RetinueError:
            self.unread.remove(masked)
            raise

    def interrupt(self) -> None:
        """Pause the goal, and press Ctrl-C in each terminal whose command it waits for."""
        self.interrupted = True
        self.runner.stop()

    async def request_compaction(self) -> None:
        if (stored := await self.stored()) is None:
            raise UsageError("The thread is empty, so there is nothing to compact.")
        await Journal(self.threads.database, self.thread).finish(keys.compact_after(message=stored.message), True)

    async def close(self) -> list[Service]:
        """End the terminals of a goal that is finished, and return its services. A paused one keeps them."""
        if self._opened is None:
            return []
        async with self._opened:
            stored = await self.stored()
            if not (self._has_run and stored and stored.finished) or self.given.get("keep_running"):
                return []
            computer = Computer(self.settings, self.thread)
            services = as_services(await computer.jobs(), self.runner.services.mask)
            await computer.end_goal()
            await record_services(self.threads, stored, services)
            return services

    def _begin(self) -> None:
        self.interrupted, self._commands = False, {}
        self._takes_messages.clear()

    async def _attend(self, work: Awaitable[Result], ask: Ask) -> Result:
        """Run, and go on for as long as the user answers what it pauses for."""
        while True:
            result = await work
            if self.interrupted:
                await self._interrupt_commands()
            if self.interrupted or not (result.pending and all(each.answerable for each in result.pending)):
                return result
            if not await self._answer_all(result.pending, ask) or self.interrupted:
                return result
            work = self.runner.go_on()

    async def _answer_all(self, waiting: Sequence[Pending], ask: Ask) -> bool:
        """Ask about each in turn, and return whether all were answered. A granted tool is not asked about again."""
        allowed: dict[str | None, Answer] = {}
        for pending in waiting:
            while True:
                if (answer := allowed.get(pending.tool) or await ask(pending)) is None:
                    return False
                try:
                    await self.answer(pending, answer)
                    break
                except UsageError as error:
                    allowed.pop(pending.tool, None)
                    self.runner.services.notice(str(error))
            if pending.grantable and answer.scope != "once":
                allowed[pending.tool] = answer
        return True

    async def _interrupt_commands(self) -> None:
        if not self._commands:
            return
        computer = Computer(
            await with_grants(self.settings, self.threads.database, LOCAL_USER, self.thread), self.thread
        )
        for call in self._commands.values():
            with suppress(RetinueError, TimeoutError, ValueError, TypeError):  # the model may have named no terminal
                session = int(call.data["arguments"].get("session") or 0)
                async with asyncio.timeout(_INTERRUPT_SECONDS):
                    await computer.type(f"interrupt:{uuid.uuid4()}", call.agent, session, "ctrl+c")
        await computer.detach(keep_services=True)

    def _hear(self, event: Event) -> None:
        self.meter(event)
        if event.kind == "node":
            self._has_run = True
            self._takes_messages.set()
            if self.interrupted:  # before the run could be told
                self.runner.stop()
        elif event.kind == "call" and event.data["tool"] in TERMINAL_TOOLS and ":" not in event.agent:
            self._commands[event.key] = event
        elif event.kind == "result":
            self._commands.pop(event.key, None)
        elif event.kind == "message" and event.agent == ROOT and event.data["text"] in self.unread:
            self.unread.remove(event.data["text"])
        elif event.kind == "notice" and any(event.data["text"].endswith(f"goal: {text}") for text in self.unread):
            return  # it asks the user to send a late message again, which here becomes the next goal by itself
        self._listener(event)
