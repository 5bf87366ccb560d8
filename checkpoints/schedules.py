"""Schedules, and the record of each time that one has fired."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, Literal

from ..errors import UsageError
from ..results import Result, Status
from .database import Database, Row, Sql, Table, reads, writes
from .timetable import Timetable

FiringStatus = Status | Literal["starting", "running", "skipped"]
UNDER_WAY = ("starting", "running")
SUCCEEDED = ("achieved", "answered", "unverified")
CLOCK_CORRECTION = 86_400
"""A clock that goes back by more seconds than this was wrong, so the next time is worked out again."""

_FIRINGS = (
    "SELECT f.*, t.result AS latest_result FROM firings f "
    "LEFT JOIN threads t ON t.id = f.thread_id AND t.owner = f.owner"
)
_OURS = "f.owner = ? AND f.schedule = ?"


@dataclass(frozen=True)
class Schedule:
    owner: str
    name: str
    goal: str
    timetable: Timetable
    settings: dict[str, Any]
    """What each firing's thread is started with."""
    monthly_budget: Decimal
    due: float | None = None
    """The next firing's time. There is none once a single time has passed."""
    planned: float = 0
    paused: str = ""
    """Why it is paused."""
    counted_from: int = 0


@dataclass(frozen=True)
class Firing:
    owner: str
    schedule: str
    number: int
    thread_id: str
    due: float | None
    started: float
    status: FiringStatus
    note: str
    """What the scheduler has to say of it, such as why it could not start."""
    restarts: int
    result: Result | None
    """None while it runs, and once its thread is deleted."""
    followed_up: bool
    """Whether its thread has taken another goal, which is no part of the firing."""


class AllSchedules(Table):
    @reads
    def needing_care(self, sql: Sql, now: float) -> list[tuple[str, str]]:
        """The owner and name of each schedule that is due, or has a firing that has not ended."""
        rows = sql.rows(
            "SELECT owner, name FROM schedules WHERE paused = '' AND (due <= ? OR planned > ?) UNION "
            "SELECT owner, schedule FROM firings WHERE status IN ('starting', 'running', 'paused')",
            *(now, now + CLOCK_CORRECTION),
        )
        return [(row["owner"], row["name"]) for row in rows]


class Schedules(Table):
    def __init__(self, database: Database, owner: str) -> None:
        super().__init__(database)
        self.owner = owner

    @writes
    def put(self, sql: Sql, schedule: Schedule, now: float) -> None:
        """Add it, or put it in the place of the one of that name, whose history and spend it takes over."""
        sql.execute(
            "INSERT INTO schedules VALUES (?, ?, ?, ?, ?, ?, ?, ?, '', ?) ON CONFLICT (owner, name) DO UPDATE SET "
            "goal = excluded.goal, timetable = excluded.timetable, settings = excluded.settings, "
            "monthly_budget = excluded.monthly_budget, due = excluded.due, planned = excluded.planned, paused = '', "
            "counted_from = excluded.counted_from",
            *(self.owner, schedule.name, schedule.goal, schedule.timetable.model_dump_json()),
            *(json.dumps(schedule.settings), str(schedule.monthly_budget), schedule.timetable.next_after(now), now),
            self._last_number(sql, schedule.name),
        )

    @reads
    def all(self, sql: Sql) -> list[Schedule]:
        return list(map(_schedule, sql.rows("SELECT * FROM schedules WHERE owner = ? ORDER BY name", self.owner)))

    @reads
    def find(self, sql: Sql, name: str) -> Schedule | None:
        row = sql.row("SELECT * FROM schedules WHERE owner = ? AND name = ?", self.owner, name.replace("\0", ""))
        return _schedule(row) if row else None

    async def get(self, name: str) -> Schedule:
        if found := await self.find(name):
            return found
        names = ", ".join(each.name for each in await self.all())
        raise UsageError(f"There is no schedule {name[:80]!r}" + (f"; there are: {names}." if names else ", nor any."))

    @writes
    def remove(self, sql: Sql, name: str) -> None:
        """Its threads stay."""
        sql.execute("DELETE FROM schedules WHERE owner = ? AND name = ?", self.owner, name)
        sql.execute("DELETE FROM firings WHERE owner = ? AND schedule = ?", self.owner, name)

    @writes
    def pause(self, sql: Sql, name: str, reason: str = "You paused it.") -> None:
        sql.execute("UPDATE schedules SET paused = ? WHERE owner = ? AND name = ?", reason, self.owner, name)

    @writes
    def resume(self, sql: Sql, schedule: Schedule, now: float) -> None:
        """Repeating times that passed in the pause are not caught up. A single time is."""
        sql.execute(
            "UPDATE schedules SET paused = '', due = ?, planned = ?, counted_from = ? "
            "WHERE owner = ? AND name = ? AND paused != ''",
            *(schedule.timetable.next_after(now) or schedule.due, now, self._last_number(sql, schedule.name)),
            *(self.owner, schedule.name),
        )

    @writes
    def replan(self, sql: Sql, schedule: Schedule, now: float) -> None:
        self._move_on(sql, schedule, now)

    @writes
    def claim(self, sql: Sql, schedule: Schedule, thread: str, now: float, *, by_hand: bool, note: str) -> bool:
        """Record a firing and move the schedule on, both or neither. False if that time has fired already."""
        if not (by_hand or self._move_on(sql, schedule, now)):
            return False
        return bool(
            sql.execute(
                "INSERT INTO firings VALUES (?, ?, ?, ?, ?, ?, 'starting', ?, 0, NULL, NULL) ON CONFLICT DO NOTHING",
                *(self.owner, schedule.name, self._last_number(sql, schedule.name) + 1, thread),
                *(None if by_hand else schedule.due, now, note),
            )
        )

    @writes
    def mark(self, sql: Sql, firing: Firing, status: FiringStatus, note: str = "", *, restarted: bool = False) -> None:
        sql.execute(
            "UPDATE firings SET status = ?, note = ?, restarts = restarts + ? WHERE owner = ? AND thread_id = ?",
            *(status, note or firing.note, int(restarted), self.owner, firing.thread_id),
        )

    @reads
    def history(self, sql: Sql, name: str, limit: int, *, skipped: bool = True) -> list[Firing]:
        """Newest first."""
        which = "" if skipped else "AND f.status != 'skipped'"
        rows = sql.rows(f"{_FIRINGS} WHERE {_OURS} {which} ORDER BY f.number DESC LIMIT ?", self.owner, name, limit)
        return list(map(_firing, rows))

    @reads
    def firing_of(self, sql: Sql, thread: str) -> Firing | None:
        row = sql.row(f"{_FIRINGS} WHERE f.thread_id = ? AND f.owner = ?", thread, self.owner)
        return _firing(row) if row else None

    @reads
    def last_success(self, sql: Sql, firing: Firing) -> Firing | None:
        """The latest firing before this one that gave a result."""
        row = sql.row(
            f"{_FIRINGS} WHERE {_OURS} AND f.number < ? AND f.status IN (?, ?, ?) ORDER BY f.number DESC LIMIT 1",
            *(self.owner, firing.schedule, firing.number, *SUCCEEDED),
        )
        return _firing(row) if row else None

    @reads
    def costs(self, sql: Sql, name: str, since: float) -> dict[str, Decimal]:
        """US dollars by thread, of the firings that started at `since` or later."""
        rows = sql.rows(
            "SELECT f.thread_id, SUM(l.nanodollars) AS spent FROM firings f JOIN ledger l "
            f"ON l.owner = f.owner AND l.thread_id = f.thread_id WHERE {_OURS} AND f.started >= ? "
            "AND l.id <= COALESCE(f.last_expense, l.id) GROUP BY f.thread_id",
            *(self.owner, name, since),
        )
        return {row["thread_id"]: Decimal(int(row["spent"])) / 10**9 for row in rows}

    def _move_on(self, sql: Sql, schedule: Schedule, now: float) -> bool:
        """False if the schedule was changed, paused or moved on since it was read."""
        return bool(
            sql.execute(
                "UPDATE schedules SET due = ?, planned = ? "
                "WHERE owner = ? AND name = ? AND planned = ? AND paused = ''",
                *(schedule.timetable.next_after(now), now, self.owner, schedule.name, schedule.planned),
            )
        )

    def _last_number(self, sql: Sql, name: str) -> int:
        rows = sql.rows(f"SELECT MAX(number) AS latest FROM firings f WHERE {_OURS}", self.owner, name)
        return rows[0]["latest"] or 0


def month_start(moment: float) -> float:
    """A cap counts calendar months in UTC, as the ledger counts days."""
    return datetime.fromtimestamp(moment, UTC).replace(day=1, hour=0, minute=0, second=0, microsecond=0).timestamp()


def _schedule(row: Row) -> Schedule:
    timetable, cap = Timetable.model_validate_json(row["timetable"]), Decimal(row["monthly_budget"])
    return Schedule(**row | {"timetable": timetable, "settings": json.loads(row["settings"]), "monthly_budget": cap})


def _firing(row: Row) -> Firing:
    own, latest, followed_up = row.pop("result"), row.pop("latest_result"), row.pop("last_expense") is not None
    stored = own if followed_up else latest
    return Firing(**row, result=Result.model_validate_json(stored) if stored else None, followed_up=followed_up)
