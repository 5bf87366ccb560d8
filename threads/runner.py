"""Runs and resumes one thread on this machine, for the command line, the web page and Python programs."""

import asyncio
import secrets
import time
import uuid
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableConfig

from ..agent.images import with_images
from ..agent.interrupts import decisions, read_answer
from ..checkpoints import keys
from ..checkpoints.inbox import Inbox
from ..checkpoints.journal import Journal
from ..checkpoints.ledger import Ledger
from ..checkpoints.saver import Saver
from ..checkpoints.sqlite import SqliteDatabase
from ..checkpoints.threads import Thread, Threads
from ..checkpoints.waiting import Waiting
from ..config.loading import load_settings, locate_home
from ..config.thread_settings import kept, resumed
from ..errors import StorageError, UsageError
from ..events import Listener
from ..graph.run_wrapper import check_goal
from ..graph.services import GraphServices
from ..graph.state_machine import build
from ..results import Answer, Pending, Result
from ..settings import LOCAL_USER, Options, Settings
from ..tools.tool import Tool
from ..verification.output_schema import check_schema
from .notification import notify, tell_of_result

Answers = Mapping[str, Answer | str]
MAX_THREAD_CHARS = 200
_WALLS = ("workspace", "sandbox", "approvals", "secrets")


def new_thread_id() -> str:
    return secrets.token_hex(4)


def check_thread_id(thread: str) -> None:
    if not thread.strip() or len(thread) > MAX_THREAD_CHARS or not thread.isprintable():
        raise UsageError(f"A thread's name must be 1 to {MAX_THREAD_CHARS} printable characters.")


class ThreadRunner:
    """One thread, with its graph and its settings."""

    def __init__(self, thread: str, settings: Settings, services: GraphServices, saver: Saver) -> None:
        self.thread, self.settings, self.services, self.saver = thread, settings, services, saver
        self.graph = build(services, saver)
        self.config: RunnableConfig = {"configurable": {"thread_id": thread}}
        self._options = self._unsent = settings.model_dump(include=set(Options.model_fields))
        self._enqueued: str | None = None
        """The id of a goal's message that this runner has stored and not yet started."""

    async def start(self, goal: str, images: Sequence[str] = ()) -> Result:
        """`images` are `data:` URLs."""
        self._unsent = {}
        message = with_images(HumanMessage(goal, id=str(uuid.uuid4())), images) if images else goal
        return await self._run({"messages": [message]}, self._options)

    async def enqueue(self, goal: str, message: str | None = None) -> None:
        """Store a goal for `go_on` to start, in this process or another. `message` is its message's id."""
        check_goal(goal)
        await self.services.check(self.settings)
        async with self.services.holding(self.thread):
            goal, message = self.services.mask.within(goal), message or str(uuid.uuid4())
            await self.services.threads.set_goal(self.thread, LOCAL_USER, goal, message, kept(self.settings))
        self._enqueued = message

    async def keep_settings(self) -> None:
        """Store this runner's settings with the thread, for a `go_on` in another process."""
        async with self.services.holding(self.thread):
            await self.services.threads.set_settings(self.thread, kept(self.settings))

    async def go_on(self) -> Result:
        stored = await self.stored()
        options, self._unsent = self._unsent, {}  # from now on the thread's own hold, with any raised limit
        if stored.result and stored.finished:
            newly_allowed = self.settings.allow_test_edits and not stored.settings.get("allow_test_edits")
            if newly_allowed and stored.result.status == "failed" and stored.result.tests_changed:
                return await self._again(stored)
            await self.announce(stored)
            return stored.result
        if await Journal(self.services.database, self.thread).outcome(keys.set_by_parent(message=stored.message)):
            raise UsageError(f"Thread {self.thread!r} has its steps in another graph; resume that graph.")
        ours, self._enqueued = self._enqueued == stored.message and stored.result is None, None
        messages = () if ours else (await self.graph.aget_state(self.config)).values.get("messages", ())
        if any(message.id == stored.message for message in messages):
            return await self._run(None, options)
        return await self._run({"messages": [HumanMessage(stored.goal, id=stored.message)]}, self._options)

    async def _again(self, stored: Thread) -> Result:
        """Take up a finished goal as its own follow-up. One that was only to be verified stays so."""
        journal, message = Journal(self.services.database, self.thread), str(uuid.uuid4())
        if outside := await journal.outcome(keys.outside_work(message=stored.message)):
            await journal.finish(keys.outside_work(message=message), outside)
        await self.enqueue(stored.goal, message)
        return await self.go_on()

    async def answer(self, answers: Answers) -> None:
        """Store answers to what the thread waits for. Sending one again changes nothing."""
        if answers:
            async with self.services.holding(self.thread):
                await self._store(answers)

    async def waiting(self) -> list[Pending]:
        """What takes an answer. A killed run left no result, but its questions are among its events."""
        if result := (await self.stored()).result:
            return [each for each in result.pending if each.answerable]
        return await Waiting(self.services.database).asked(self.thread)

    async def _store(self, answers: Answers) -> None:
        journal = Journal(self.services.database, self.thread)
        waiting = {each.id: each for each in await self.waiting()}
        for id, given in answers.items():
            if await journal.outcome(keys.answer(pending=id)) is not None:
                continue
            if (pending := waiting.get(id)) is None:
                ids = ", ".join(waiting) or "nothing"
                raise UsageError(f"Nothing with the id {id!r} is waiting for an answer; the thread waits for {ids}.")
            answer = read_answer(given.model_dump() if isinstance(given, Answer) else given, pending)
            if answer is None:
                raise UsageError(f"That does not answer {id}, which takes: {', '.join(decisions(pending))}.")
            await journal.finish(keys.answer(pending=id), self.services.mask.within(answer.model_dump()))

    def stop(self) -> bool:
        """Ask the run to pause. Returns whether there is one."""
        if run := self.services.runs.get(self.thread):
            run.cancellation.stop()
        return run is not None

    async def record_stop(self) -> None:
        """Keep a run that is killed while it pauses from being restarted."""
        with suppress(StorageError):
            await Inbox(self.services.database, self.thread).request_stop()

    async def stored(self) -> Thread:
        return await self.services.threads.get(self.thread, LOCAL_USER)

    async def announce(self, stored: Thread) -> None:
        """Tell the user of this result, unless some process already has."""
        key = keys.notified(updated=stored.updated)  # a result is known by the time at which it was stored
        if stored.result:
            await self._tell(stored, stored.result)
        if self.settings.notify and stored.result and await Journal(self.services.database, stored.id).claim(key):
            await self._notify(stored.result)

    async def announce_halt(self, reason: str) -> None:
        """Tell of a run that left no result. None is stored, so the thread stays as any killed one does."""
        if not self._is_listened_to:
            return
        result = Result(thread_id=self.thread, status="paused", reason=self.services.mask(reason))
        with suppress(StorageError):
            goal = (await self.graph.aget_state(self.config)).values.get("agent", {}).get("goal", "")
            result.usage = await Ledger(self.services.database, LOCAL_USER).usage(goal)
        await self._notify(result)
        with suppress(StorageError):  # a message is stored before it is sent
            await self._tell(replace(await self.stored(), updated=time.time()), result)

    @property
    def _is_listened_to(self) -> bool:
        return bool(self.settings.notify or self.settings.notify_to)

    async def _tell(self, stored: Thread, result: Result) -> None:
        for problem in await tell_of_result(self.services.database, self.settings, stored, result):
            self.services.notice(problem)

    async def _notify(self, result: Result) -> None:
        if self.settings.notify and (problem := await notify(self.settings.notify, result)):
            self.services.notice(problem)

    async def _run(self, input: Any, options: dict[str, Any]) -> Result:
        try:
            async for _ in self.graph.astream(input, self.config, context=options, stream_mode="updates"):
                pass
        except StorageError as error:  # such as a full disk, on which no result can be stored either
            await self.announce_halt(str(error))
            raise
        except Exception:  # such as a key that was revoked in the night
            stored = await self.services.threads.find(self.thread, LOCAL_USER) if self._is_listened_to else None
            if stored and not stored.finished:
                await self.announce(stored)
            raise
        stored = await self.stored()
        assert stored.result is not None
        await self.announce(stored)
        return stored.result


@asynccontextmanager
async def open_thread(
    thread: str | None,
    given: Mapping[str, Any],
    *,
    resuming: bool,
    tools: Sequence[Tool] = (),
    on_event: Listener | None = None,
    services_type: type[GraphServices] = GraphServices,
) -> AsyncIterator[ThreadRunner]:
    """A resumed thread has its own settings under those `given`. A follow-up keeps its workspace and its walls."""
    given = {name: value for name, value in given.items() if value is not None}
    if thread is not None:
        check_thread_id(thread)
    async with aclosing(SqliteDatabase(locate_home(given.get("home")))) as database:
        threads = Threads(database)
        stored = await (threads.get(thread, LOCAL_USER) if resuming or not thread else threads.find(thread, LOCAL_USER))
        settings = await asyncio.to_thread(_settings, stored, given, resuming)
        services = await asyncio.to_thread(services_type, settings, database=database, tools=tools, listener=on_event)
        try:
            yield ThreadRunner(stored.id if stored else str(thread), settings, services, Saver(database))
        finally:
            await services.close()


def _settings(stored: Thread | None, given: dict[str, Any], resuming: bool) -> Settings:
    if "output_schema" in given:
        check_schema(given["output_schema"])
    if stored is None:
        return load_settings(**given)
    walls = {name: stored.settings[name] for name in _WALLS if name in stored.settings}
    current = load_settings(**_under(walls, given))
    return load_settings(**_under(resumed(stored.settings, current), given)) if resuming else current


def _under(stored: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """One key of these tables is one setting, so giving it leaves the thread's other walls and policies standing."""
    merged = {"sandbox", "web", "approvals"} & stored.keys()
    tables = {name: stored[name] | value for name, value in given.items() if name in merged and isinstance(value, dict)}
    return stored | given | tables
