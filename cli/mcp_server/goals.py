"""Starts, continues and stops a caller's goals. Each runs in a process of its own, which outlives the server."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from ...checkpoints.threads import Thread, Threads
from ...errors import UsageError
from ...results import Answer, Pending
from ...settings import LOCAL_USER
from ...threads.actions import threads_in
from ...threads.background import detach
from ...threads.giving_up import give_up
from ...threads.runner import ThreadRunner, new_thread_id, open_thread
from ...threads.stopping import end_services, stop
from ...threads.verifying import open_verification
from ...threads.watchdog import is_watched
from .allowance import Allowance
from .bounds import Bounds, Choices
from .reports import how_to_answer

_STOP_SECONDS = 20


class Goals:
    def __init__(self, bounds: Bounds, threads: Threads) -> None:
        self.threads, self._bounds = threads, bounds
        self._allowance = Allowance(threads, bounds.settings.budget)
        self._starting = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()

    async def all(self) -> list[Thread]:
        """The threads that the caller may see, newest first."""
        return [each for each in await threads_in(self.threads, self._bounds.settings.workspace) if self._owns(each)]

    async def get(self, name: str) -> Thread:
        """Another's thread gets the same error as a missing one."""
        if (found := await self.threads.find(name, LOCAL_USER)) and self._owns(found):
            return found
        raise UsageError(
            f"There is no thread {name[:200]!r} among those started through a server with this folder and these "
            "settings. `get_thread` with no `thread_id` lists them."
        )

    async def is_running(self, thread: Thread) -> bool:
        """Also while its process starts, or is started again after a kill."""
        watched = not thread.finished and is_watched(self._bounds.settings.home, thread.id)
        return watched or await self.threads.running(thread.id)

    async def run(self, goal: str, follows: str | None, choices: Choices) -> str:
        """Returns the thread's id."""
        name = new_thread_id() if follows is None else follows

        async def start() -> None:
            if follows is not None and not (await self.get(follows)).finished:
                raise UsageError("That thread's goal has not ended. See `get_thread`, or `stop` it with `give_up`.")
            async with open_thread(name, await self._settings_for(choices), resuming=False) as runner:
                self._bounds.check_access(runner.settings)
                await runner.enqueue(goal)
                await self._launch(runner)

        await self._to_its_end(start)
        return name

    async def verify(self, goal: str, claim: str, since: str | None, choices: Choices) -> str:
        """Returns the thread's id."""
        name = new_thread_id()

        async def start() -> None:
            async with open_verification(name, goal, claim, since, await self._settings_for(choices), None) as runner:
                await self._launch(runner)

        await self._to_its_end(start)
        return name

    async def answer(self, name: str, pending_id: str | None, text: str, *, refuse: bool) -> None:
        """Store the answer, if there is one, and go on with the thread."""

        async def go_on() -> None:
            if (thread := await self.get(name)).finished or await self.is_running(thread):
                raise UsageError("That thread is not paused, so it takes no answer. See `get_thread`.")
            async with open_thread(name, {"home": self._bounds.settings.home}, resuming=True) as runner:
                waiting = {each.id: each for each in await runner.waiting()}
                if pending_id is not None:
                    if pending := waiting.get(pending_id):
                        _check_answer(name, pending, text, refuse=refuse)
                    await runner.answer({pending_id: Answer(decision="reject" if refuse else "respond", text=text)})
                elif text or refuse:
                    raise UsageError(f"Give the `pending_id`; the thread waits for {', '.join(waiting) or 'nothing'}.")
                await detach(runner)

        await self._to_its_end(go_on)

    async def stop(self, name: str, *, for_good: bool) -> None:
        async with self._starting:  # a run that is just starting would miss the request
            thread = await self.get(name)
        if thread.finished:
            await end_services(self.threads, thread, self._bounds.settings)
        else:
            await stop(self.threads, name, _STOP_SECONDS)
            if for_good:
                await give_up(self.threads, thread, self._bounds.settings)

    async def close(self) -> None:
        """Wait until each goal that is being started has its own process."""
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _owns(self, thread: Thread) -> bool:
        return thread.settings.get("caller") == self._bounds.mark

    async def _settings_for(self, choices: Choices) -> dict[str, Any]:
        return self._bounds.narrowed(choices, await self._allowance.available(choices.budget))

    async def _launch(self, runner: ThreadRunner) -> None:
        await self._allowance.hold(runner.thread, runner.settings.budget)
        await detach(runner)

    async def _to_its_end(self, start: Callable[[], Awaitable[None]]) -> None:
        """Start one run at a time, so that no two get the same money, and finish even if the call is cancelled."""

        async def alone() -> None:
            async with self._starting:
                await asyncio.to_thread(self._bounds.check_unchanged)
                await start()

        self._tasks.add(task := asyncio.create_task(alone()))
        task.add_done_callback(self._tasks.discard)
        await asyncio.shield(task)


def _check_answer(thread: str, pending: Pending, text: str, *, refuse: bool) -> None:
    """A caller answers questions and refuses requests. Every approval is the user's."""
    if pending.kind == "limit" or not (refuse or pending.kind == "question"):
        raise UsageError(how_to_answer(thread, pending))
    if not (refuse or text.strip()):
        raise UsageError("The answer is empty; give `text`, or set `refuse`.")
