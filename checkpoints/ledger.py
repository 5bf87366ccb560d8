"""Every expense. A call's greatest cost is entered before it starts and corrected when it ends.

A call that is in flight at a kill therefore stays at its reservation, and no restart or fork can spend past a cap.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import Literal

from ..results import Usage
from .database import Database, Row, Sql, Table, reads, writes

Limit = Literal["max_steps", "budget", "daily_budget", "slice"]
Grouping = Literal["thread", "agent", "model", "day", "purpose"]

_NANO = 10**9
_TOTALS = (
    "COALESCE(SUM(steps), 0) AS steps, COALESCE(SUM(nanodollars), 0) AS nanodollars, "
    "COALESCE(SUM(input_tokens), 0) AS input_tokens, COALESCE(SUM(output_tokens), 0) AS output_tokens"
)


@dataclass(frozen=True)
class Expense:
    thread: str
    goal: str
    agent: str
    assignment: str
    purpose: str
    model: str
    steps: int
    """1 for a chat model's call, 0 for a paid tool or embeddings."""


@dataclass(frozen=True)
class Caps:
    max_steps: int
    budget: Decimal
    daily_budget: Decimal | None = None
    slice: Decimal | None = None


@dataclass(frozen=True)
class Reservation:
    id: int
    amount: Decimal


class Ledger(Table):
    def __init__(self, database: Database, owner: str) -> None:
        super().__init__(database)
        self.owner = owner

    @writes
    def reserve(self, sql: Sql, expense: Expense, least: Decimal, most: Decimal, caps: Caps) -> Reservation | Limit:
        """Reserve as much as the caps allow, up to `most`. If that is under `least`, name the cap in the way."""
        sql.lock(f"ledger:{self.owner}" if caps.daily_budget is not None else f"ledger:{self.owner}:{expense.goal}")
        used = self._usage(sql, "goal = ?", expense.goal)
        if used.model_calls + expense.steps > caps.max_steps and expense.steps:
            return "max_steps"
        left: dict[Limit, Decimal] = {"budget": caps.budget - used.cost_usd}
        if most and caps.daily_budget is not None:
            left["daily_budget"] = caps.daily_budget - self._usage(sql, "day = ?", _today()).cost_usd
        # An assignment's first call is held only to the caps, so that a slice too thin for one call stops nothing.
        if most and caps.slice is not None and (own := self._assigned(sql, expense.goal, expense.assignment)).cost_usd:
            left["slice"] = caps.slice - own.cost_usd
        for limit, amount in left.items():
            if least and amount < least:
                return limit
        amount = max(Decimal(0), min(most, *left.values()))
        rows = sql.rows(
            "INSERT INTO ledger (owner, thread_id, goal, agent, assignment, purpose, model, day, steps, nanodollars) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            *(self.owner, expense.thread, expense.goal, expense.agent, expense.assignment, expense.purpose),
            *(expense.model, _today(), expense.steps, _nanodollars(amount)),
        )
        return Reservation(rows[0]["id"], amount)

    def record(
        self, sql: Sql, reservation: Reservation, used: Usage, also: Callable[[Sql], None] | None = None
    ) -> None:
        """Enter what a call really took. `also` is stored with it or not at all."""
        sql.execute(
            "UPDATE ledger SET settled = 1, steps = ?, nanodollars = ?, input_tokens = ?, output_tokens = ? "
            "WHERE id = ?",
            *(used.model_calls, _nanodollars(used.cost_usd), used.input_tokens, used.output_tokens, reservation.id),
        )
        if also:
            also(sql)

    settle = writes(record)

    @writes
    def release(self, sql: Sql, reservation: Reservation) -> None:
        """Forget a call that the provider turned away without charge."""
        sql.execute("DELETE FROM ledger WHERE id = ?", reservation.id)

    @reads
    def usage(self, sql: Sql, goal: str, assignment: str = "") -> Usage:
        """A goal's usage, or that of one assignment in it and those below."""
        return self._assigned(sql, goal, assignment) if assignment else self._usage(sql, "goal = ?", goal)

    @reads
    def usage_and_settled(self, sql: Sql, goal: str) -> tuple[Usage, Usage]:
        """A goal's usage with the calls that still stand at their reservation, and without them."""
        return self._usage(sql, "goal = ?", goal), self._usage(sql, "goal = ? AND settled = 1", goal)

    @reads
    def today(self, sql: Sql) -> Usage:
        return self._usage(sql, "day = ?", _today())

    @reads
    def unfinished(self, sql: Sql, *, thread: str | None = None, since: str = "") -> Usage:
        """The calls that stand at their reservation: those in flight, and those that a stop or a kill cut short."""
        return self._usage(sql, "settled = 0 AND day >= ? AND thread_id = COALESCE(?, thread_id)", since, thread)

    @reads
    def breakdown(self, sql: Sql, by: Grouping, *, thread: str | None = None, since: str = "") -> dict[str, Usage]:
        column = {"thread": "thread_id", "agent": "agent", "model": "model", "day": "day", "purpose": "purpose"}[by]
        rows = sql.rows(
            f"SELECT {column} AS name, {_TOTALS} FROM ledger WHERE owner = ? AND day >= ? "
            f"AND thread_id = COALESCE(?, thread_id) GROUP BY {column} ORDER BY MIN(id)",
            *(self.owner, since, thread),
        )
        return {row["name"]: _as_usage(row) for row in rows}

    def _assigned(self, sql: Sql, goal: str, assignment: str) -> Usage:
        return self._usage(sql, "goal = ? AND substr(assignment, 1, ?) = ?", goal, len(assignment), assignment)

    def _usage(self, sql: Sql, where: str, *values: object) -> Usage:
        return _as_usage(sql.rows(f"SELECT {_TOTALS} FROM ledger WHERE owner = ? AND {where}", self.owner, *values)[0])


def _as_usage(row: Row) -> Usage:
    return Usage(
        model_calls=int(row["steps"]),
        input_tokens=int(row["input_tokens"]),
        output_tokens=int(row["output_tokens"]),
        cost_usd=Decimal(int(row["nanodollars"])) / _NANO,
    )


def _nanodollars(amount: Decimal) -> int:
    return math.ceil(amount * _NANO)


def _today() -> str:
    return datetime.now(UTC).date().isoformat()
