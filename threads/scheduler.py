"""Fires schedules. All that it knows is in storage, so any number may run at once, and any may be killed."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from decimal import Decimal

from ..checkpoints.database import Database
from ..checkpoints.inbox import Inbox
from ..checkpoints.outbox import Outbox
from ..checkpoints.schedules import (
    CLOCK_CORRECTION,
    SUCCEEDED,
    UNDER_WAY,
    AllSchedules,
    Firing,
    Schedule,
    Schedules,
    month_start,
)
from ..checkpoints.threads import Thread, Threads
from ..errors import BusyError, RetinueError, StorageError, UsageError
from ..results import Result
from ..web.notifications import attempt
from .launcher import Launcher
from .notification import tell_of_result, tell_of_schedule

FAILURES_TO_PAUSE = 3
_MOST_RESTARTS = 5
_LOOK_SECONDS = 1
_LATE_SECONDS = 120
_OUT_OF_MONEY = "Its schedule has reached the monthly cap."
_SUPERSEDED = "It was still paused when the schedule's next run began."


class Scheduler:
    def __init__(
        self,
        database: Database,
        launcher: Launcher,
        say: Callable[[str], None],
        clock: Callable[[], float] = time.time,
    ) -> None:
        """`say` is told of each start and each fault, in words that quote no goal or result."""
        self._database, self._launcher, self._say, self._clock = database, launcher, say, clock
        self._threads = Threads(database)
        self._faults: dict[str, str] = {}

    async def serve(self) -> None:
        """Messages have their own loop, so that an address that hangs holds up no firing."""
        async with asyncio.TaskGroup() as group:
            group.create_task(self._repeat(self._tend_all))
            group.create_task(self._repeat(self._retry_messages))

    async def _repeat(self, work: Callable[[], Awaitable[None]]) -> None:
        while True:
            try:
                await work()
                self._faults.pop("", None)
            except StorageError as error:
                self._complain("", error)
            await asyncio.sleep(_LOOK_SECONDS)

    async def look(self) -> None:
        """Start what is due, record what has ended, and send the messages that are to be tried again."""
        await self._tend_all()
        await self._retry_messages()

    async def _tend_all(self) -> None:
        for owner, name in await AllSchedules(self._database).needing_care(self._clock()):
            try:
                async with self._database.lease(_lease(owner, name)) as ours:
                    if ours and (schedule := await Schedules(self._database, owner).find(name)):
                        await self._tend(schedule)
                self._faults.pop(name, None)
            except Exception as error:  # one schedule's fault must not keep the others from firing
                self._complain(name, error)

    async def _retry_messages(self) -> None:
        outbox = Outbox(self._database)
        for delivery in await outbox.due(self._clock()):
            with suppress(UsageError):  # settings that cannot be read now may be mended later
                settings = await self._launcher.settings(delivery.owner, delivery.thread)
                await attempt(outbox, settings, delivery, self._clock())

    async def fire_now(self, owner: str, name: str) -> Firing:
        """Start a run by hand, even of a paused schedule. It counts against the cap, and moves no time."""
        schedules = Schedules(self._database, owner)
        while True:
            async with self._database.lease(_lease(owner, name)) as ours:
                if ours:
                    schedule = await schedules.get(name)
                    if (last := await self._follow_last(schedule)) and last.status in UNDER_WAY:
                        raise UsageError(f"{name} is running now, in thread {last.thread_id}; runs do not overlap.")
                    firing = await self._fire(schedule, last, by_hand=True)
                    assert firing is not None
                    if firing.status in ("skipped", "failed") and firing.result is None:
                        raise UsageError(firing.note)
                    return firing
            await asyncio.sleep(0.1)

    async def _tend(self, schedule: Schedule) -> None:
        last = await self._follow_last(schedule)
        if (last and last.status in UNDER_WAY) or schedule.paused or await self._pause_if_failing(schedule):
            return
        if (now := self._clock()) + CLOCK_CORRECTION < schedule.planned:
            await self._schedules(schedule).replan(schedule, now)
        elif schedule.due is not None and schedule.due <= now and await self._fire(schedule, last, by_hand=False):
            await self._pause_if_failing(schedule)

    async def _fire(self, schedule: Schedule, last: Firing | None, *, by_hand: bool) -> Firing | None:
        schedules, now, note = self._schedules(schedule), self._clock(), ""
        if last and last.status == "paused" and (thread := await self._threads.find(last.thread_id, last.owner)):
            await self._launcher.give_up(thread, _SUPERSEDED)
            await schedules.mark(last, "failed", _SUPERSEDED)
        if not by_hand and schedule.due and now - schedule.due > _LATE_SECONDS:
            note = f"This run catches up on all that were due since {schedule.timetable.time_in_words(schedule.due)}."
        thread_id = await self._launcher.new_thread(schedule.owner)
        if not await schedules.claim(schedule, thread_id, now, by_hand=by_hand, note=note):
            return None
        if firing := await schedules.firing_of(thread_id):
            await self._follow(schedule, firing)
        return await schedules.firing_of(thread_id)

    async def _follow_last(self, schedule: Schedule) -> Firing | None:
        """The latest firing that was not skipped, brought up to date."""
        schedules = self._schedules(schedule)
        for firing in await schedules.history(schedule.name, 1, skipped=False):
            if firing.status not in (*UNDER_WAY, "paused"):
                return firing
            await self._follow(schedule, firing)
            return await schedules.firing_of(firing.thread_id)
        return None

    async def _follow(self, schedule: Schedule, firing: Firing) -> None:
        """Take a firing that has not ended one step on: start it, restart it after a kill, or record its end."""
        schedules = self._schedules(schedule)
        at_work = await self._launcher.is_at_work(firing.owner, firing.thread_id)  # before the read, as it may just end
        thread = await self._threads.find(firing.thread_id, firing.owner)
        try:
            if firing.followed_up:
                ended = firing.result.status if firing.result else "failed"
                await schedules.mark(firing, "failed" if ended == "paused" else ended)
            elif at_work:
                if firing.status != "running":
                    await schedules.mark(firing, "running")
            elif thread is None and firing.status == "starting":
                await self._start(schedule, firing)
            elif thread is None:
                await schedules.mark(firing, "failed", "Its thread was deleted before it ended.")
            elif thread.result is None:
                await self._restart(firing, thread)
            elif await self._ran_out_of_month(schedule, thread, thread.result):
                await self._skip(schedule, firing)
                with suppress(UsageError):  # the user has just resumed it
                    await self._launcher.give_up(thread, _OUT_OF_MONEY)
            elif thread.result.status != firing.status:
                settings = await self._launcher.settings(firing.owner, thread.id)
                await tell_of_result(self._database, settings, thread, thread.result)
                await schedules.mark(firing, thread.result.status)
        except BusyError:
            return  # the owner is at their limit of runs, so it waits its turn
        except UsageError as error:
            await self._tell(schedule, firing, f"start:{firing.thread_id}", "could not run", str(error), always=False)
            await schedules.mark(firing, "failed", f"It could not run. {error}")

    async def _start(self, schedule: Schedule, firing: Firing) -> None:
        """With no more money than the month has left. If that would not have paid for the last run, it is skipped."""
        schedules = self._schedules(schedule)
        costs = await schedules.costs(schedule.name, month_start(firing.started))
        left, last = schedule.monthly_budget - sum(costs.values()), await schedules.last_success(firing)
        if left < costs.get(last.thread_id if last else "", Decimal(0)) or await self._was_capped(schedule, firing):
            return await self._skip(schedule, firing)
        await self._launcher.start(schedule, firing.thread_id, left)
        await schedules.mark(firing, "running")
        return self._say(f"Schedule {schedule.name!r} started thread {firing.thread_id}.")

    async def _ran_out_of_month(self, schedule: Schedule, thread: Thread, result: Result) -> bool:
        """Whether it paused at a budget that was all the month had left. A call reserves more than it will cost."""
        if not any(each.kind == "limit" and "budget" in (each.arguments or {}) for each in result.pending):
            return False
        costs = await self._schedules(schedule).costs(schedule.name, month_start(self._clock()))
        others = sum(cost for each, cost in costs.items() if each != thread.id)
        return Decimal(str(thread.settings["budget"])) >= schedule.monthly_budget - others

    async def _was_capped(self, schedule: Schedule, firing: Firing) -> bool:
        """Whether the firing before was skipped, in this month and under this cap."""
        return any(
            each.status == "skipped"
            and each.started >= month_start(firing.started)
            and each.number > schedule.counted_from
            for each in (await self._schedules(schedule).history(schedule.name, 2))[1:]
        )

    async def _skip(self, schedule: Schedule, firing: Firing) -> None:
        """The user is told of the first in a month."""
        text = f"Too little of its {schedule.monthly_budget} USD a month is left for a run."
        if not await self._was_capped(schedule, firing):
            await self._tell(schedule, firing, f"cap:{firing.thread_id}", "has reached its cap", text)
        await self._schedules(schedule).mark(firing, "skipped", text)

    async def _restart(self, firing: Firing, thread: Thread) -> None:
        schedules = Schedules(self._database, firing.owner)
        if await Inbox(self._database, thread.id).stop_requested():
            return None if firing.status == "paused" else await schedules.mark(firing, "paused")
        if firing.restarts >= _MOST_RESTARTS:
            raise UsageError(f"Its process ended without a result {_MOST_RESTARTS + 1} times.")
        await self._launcher.resume(thread)
        return await schedules.mark(firing, "running", restarted=True)

    async def _pause_if_failing(self, schedule: Schedule) -> bool:
        schedules = self._schedules(schedule)
        latest = await schedules.history(schedule.name, FAILURES_TO_PAUSE, skipped=False)
        counted = [each for each in latest if each.number > schedule.counted_from]
        if len(counted) < FAILURES_TO_PAUSE or any(each.status in (*SUCCEEDED, *UNDER_WAY) for each in counted):
            return False
        last = counted[0]
        reason = f"{FAILURES_TO_PAUSE} runs in a row failed or paused. The last: "
        reason += last.result.reason if last.result else last.note
        advice = f"\nIt fires again after: retinue schedule resume '{schedule.name}'"
        await self._tell(schedule, last, f"paused:{last.thread_id}", "is paused", reason + advice)
        await schedules.pause(schedule.name, reason.replace("\0", ""))
        self._say(f"Schedule {schedule.name!r} is paused, after {FAILURES_TO_PAUSE} failures in a row.")
        return True

    async def _tell(
        self, schedule: Schedule, firing: Firing, key: str, what: str, text: str, *, always: bool = True
    ) -> None:
        try:
            settings = await self._launcher.schedule_settings(schedule)
        except UsageError as error:
            return self._say(f"Schedule {schedule.name!r} {what}, and you could not be told. {error}")
        title = f"Schedule {schedule.name} {what}"
        result = Result(thread_id=firing.thread_id, status="paused" if always else "failed", reason=f"{title}. {text}")
        if always or settings.notify_on != "report":
            for problem in await tell_of_schedule(self._database, settings, schedule.owner, key, title, result):
                self._say(problem)
        return None

    def _schedules(self, schedule: Schedule) -> Schedules:
        return Schedules(self._database, schedule.owner)

    def _complain(self, name: str, error: Exception) -> None:
        """Say it once, and not at every look."""
        text = str(error) if isinstance(error, RetinueError) else f"{type(error).__name__}: {error}"
        if self._faults.get(name) != text:
            self._faults[name] = text
            self._say(f"Schedule {name!r} is held up. {text}" if name else text)


def _lease(owner: str, name: str) -> str:
    return f"schedule:{owner}:{name}"
