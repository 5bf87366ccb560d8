"""The scheduler on real storage, with an injected clock. Its runs are only rows; the CLI's tests have real ones."""

import asyncio
import json
import random
import uuid
from collections import Counter
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from websites import Website

from retinue.checkpoints.ledger import Caps, Expense, Ledger
from retinue.checkpoints.schedules import Schedule, Schedules
from retinue.checkpoints.threads import Threads
from retinue.checkpoints.timetable import read_timetable
from retinue.config.loading import load_settings
from retinue.errors import BusyError, UsageError
from retinue.results import Result
from retinue.threads.scheduler import Scheduler

HOUR, DAY = 3600, 86_400
NEW_YEAR = datetime.fromisoformat("2027-01-01T00:00Z").timestamp()


class Killed(BaseException):
    """Nothing after it runs, and the scheduler that raised it is not used again."""


class World:
    """A clock, a launcher, and storage as a scheduler sees it. `kill` is asked before and after each effect."""

    def __init__(self, database, told=None):
        self.database, self.now, self.kill = database, NEW_YEAR, lambda: False
        self.schedules, self.threads = Schedules(database, "local"), Threads(database)
        self.working, self.started, self.said, self.refusal = set(), [], [], None
        self.own_settings = load_settings(notify_to=[f"json://{told.host}/"] if told else [])
        self.lease = database.lease

    def may_die(self):
        if self.kill():
            raise Killed

    async def transact(self, work, *, write=True):
        self.may_die()
        value = await self.database.transact(work, write=write)
        self.may_die()
        return value

    async def new_thread(self, user):
        return uuid.uuid4().hex

    async def settings(self, *_):
        return self.own_settings

    schedule_settings = settings

    async def start(self, schedule, thread, money):
        if self.refusal:
            raise self.refusal
        await self.threads.set_goal(thread, "local", schedule.goal, "m", {"budget": str(money)})
        self.started.append((schedule.name, self.now, thread))
        self.may_die()
        self.working.add(thread)
        self.may_die()

    async def is_at_work(self, user, thread):
        return thread in self.working

    async def resume(self, thread):
        self.working.add(thread.id)

    async def give_up(self, thread, reason):
        await self.threads.set_result(thread.id, Result(thread_id=thread.id, status="failed", reason=reason))

    def scheduler(self):
        return Scheduler(self, self, self.said.append, lambda: self.now)

    async def look(self, later=0):
        self.now += later
        with suppress(Killed):
            await self.scheduler().look()
            return True

    async def add(self, name="watch", cap=20, **times):
        timetable = read_timetable(self.now, **{"zone": "UTC"} | (times or {"every": "1h"}))
        await self.schedules.put(Schedule("local", name, "Look.", timetable, {}, Decimal(cap)), self.now)

    async def end(self, status="achieved", cost=0):
        for thread in list(self.working):
            if cost:
                expense = Expense(thread, thread, "root", "", "planner", "m", 1)
                await Ledger(self.database, "local").reserve(expense, Decimal(0), Decimal(cost), Caps(9, Decimal(99)))
            await self.threads.set_result(thread, Result(thread_id=thread, status=status, reason="No data."))
            self.working.remove(thread)

    async def statuses(self):
        return [each.status for each in reversed(await self.schedules.history("watch", 99))]


@pytest.fixture
def told():
    with Website() as site:
        site.serve("/", "ok")
        site.titles = lambda: [json.loads(each.body)["title"] for each in site.requests]
        yield site


@pytest.fixture
async def world(database, told):
    world = World(database, told)
    await world.add()
    yield world
    assert not [line for line in world.said if "held up" in line]


async def test_a_year_with_kills_and_two_schedulers_loses_no_firing_and_doubles_none(database):
    """Each time of day is one that its zone skips in spring or has twice in autumn."""
    world, chance, kills = World(database), random.Random(24), Counter()
    zones = {"Europe/Berlin": 2, "America/New_York": 1}
    for zone, hour in zones.items():
        await world.add(zone, cron=f"30 {hour} * * *", zone=zone)

    def dies(who, odds):
        kills[who] += (died := chance.random() < odds)
        return died

    world.kill = lambda: dies("scheduler", 0.02)
    days = [date(2027, 1, 1) + timedelta(number) for number in range(365)]
    for day in days:
        for zone, hour in zones.items():
            world.now = datetime(day.year, day.month, day.day, hour, 31, tzinfo=ZoneInfo(zone)).timestamp()
            if chance.random() < 0.02:
                await asyncio.gather(world.look(), world.look())
            while not await world.look(1) or dies("run", 0.1):
                if dies("both", 0.3):
                    world.working.clear()
            await world.end()
            if chance.random() < 0.2 or (day.month, day.day) in ((10, 31), (11, 7)):
                await world.look(HOUR if day.month > 9 else -HOUR)  # the repeated hour, or a clock that is set back

    for zone in zones:
        fired = [datetime.fromtimestamp(now, ZoneInfo(zone)).date() for name, now, _ in world.started if name == zone]
        assert fired == days
        _, *earlier = await world.schedules.history(zone, 999)
        assert Counter(each.status for each in earlier) == {"achieved": 364}
    assert kills["scheduler"] > 300, kills
    assert kills["both"] > 100, kills
    print(kills)


async def test_runs_do_not_overlap_and_one_run_catches_up(world):
    await world.look(HOUR)
    await world.look(5 * HOUR)
    assert await world.statuses() == ["running"]
    with pytest.raises(UsageError, match="do not overlap"):
        await world.scheduler().fire_now("local", "watch")
    for _ in range(3):
        await world.end()
        await world.look(1)
    assert await world.statuses() == ["achieved", "achieved"]
    assert "since Friday 1 January 2027 at 02:00" in (await world.schedules.history("watch", 1))[0].note
    assert (await world.schedules.get("watch")).due == NEW_YEAR + 7 * HOUR


async def test_a_clock_that_was_years_ahead_loses_no_later_time_and_repeats_no_earlier_one(world):
    for jump in (HOUR, 999 * DAY, -999 * DAY - HOUR, HOUR, HOUR, HOUR):
        await world.look(jump)
        await world.end()
    dues = [(each.due - NEW_YEAR) / HOUR for each in await world.schedules.history("watch", 9)]
    assert dues == [3, 2, 1]


async def test_three_failures_in_a_row_pause_it_and_tell_the_user(world, told):
    for status in ("failed", "failed", "unverified", "failed", "paused", "failed", "achieved"):
        await world.look(HOUR)
        await world.end(status)
    assert await world.statuses() == ["failed", "failed", "unverified", "failed", "failed", "failed"]
    schedule = await world.schedules.get("watch")
    assert schedule.paused == "3 runs in a row failed or paused. The last: No data."
    assert told.titles() == [*["Failed: watch"] * 3, "Paused: watch", "Failed: watch", "Schedule watch is paused"]

    await world.schedules.resume(schedule, world.now)
    for later in (0, HOUR, HOUR):
        await world.look(later)
        await world.end("failed")
    assert len(world.started) == 8


async def test_the_cap_holds_for_the_month_even_if_threads_are_deleted(world, told):
    await world.add(cap=5, every="1h")
    budgets = []
    for later in (HOUR, HOUR, HOUR, HOUR, 31 * DAY):
        await world.look(later)
        budgets += [(await world.threads.get(each, "local")).settings["budget"] for each in world.working]
        await world.end(cost=2)
        await world.look()
        await world.threads.delete(world.started[-1][2])
    assert await world.statuses() == ["achieved", "achieved", "skipped", "skipped", "achieved"]
    assert budgets == ["5", "3", "5"]
    assert told.titles() == ["Schedule watch has reached its cap"]


async def test_a_run_that_cannot_start_is_a_failure_and_one_with_no_room_waits(world, told):
    world.refusal = UsageError("The workspace is gone.")
    await world.look(HOUR)
    world.refusal = BusyError("You have 10 runs under way.")
    await world.look(HOUR)
    assert await world.statuses() == ["failed", "starting"]
    world.refusal = None
    await world.look()
    assert await world.statuses() == ["failed", "running"]
    assert told.titles() == ["Schedule watch could not run"]


async def test_a_run_that_keeps_dying_or_is_deleted_fails_and_is_not_started_again(world):
    await world.look(HOUR)
    for _ in range(7):
        world.working.clear()
        await world.look()
    await world.look(HOUR)
    await world.threads.delete(world.working.pop())
    await world.look()
    assert (await world.statuses(), len(world.started)) == (["failed", "failed"], 2)


async def test_a_single_time_fires_once_even_after_a_pause_and_a_run_by_hand_leaves_it(world):
    await world.add(at="2027-01-01 09:00")
    await world.schedules.pause("watch")
    await world.scheduler().fire_now("local", "watch")
    await world.end()
    await world.look(DAY)
    assert len(world.started) == 1
    await world.schedules.resume(await world.schedules.get("watch"), world.now)
    for _ in range(3):
        await world.look(DAY)
        await world.end()
    assert len(world.started) == 2


async def test_a_follow_up_in_a_firings_thread_changes_neither_its_result_nor_its_cost(world):
    await world.look(HOUR)
    (thread,) = world.working
    await world.end(cost=2)
    await world.threads.set_goal(thread, "local", "Something else.", "m2", {})
    world.working.add(thread)
    await world.end("failed", cost=3)
    await world.look()
    (firing,) = await world.schedules.history("watch", 9)
    assert (firing.status, firing.result.status) == ("achieved", "achieved")
    assert await world.schedules.costs("watch", 0) == {thread: 2}
    await world.threads.delete(thread)
    assert (await world.schedules.firing_of(thread)).result is None


async def test_another_goal_in_the_thread_of_a_killed_firing_is_not_taken_for_it(world):
    await world.look(HOUR)
    (thread,) = world.working
    await world.threads.set_goal(thread, "local", "Something else.", "m2", {})
    await world.end(cost=12)
    await world.look()
    assert (await world.statuses(), await world.schedules.costs("watch", 0)) == (["failed"], {})
