"""Messages to the user's addresses. Each is stored before it is sent, so a failure or a kill does not lose it."""

from collections.abc import Sequence
from dataclasses import dataclass

from .database import Sql, Table, reads, writes

UNSENT = "It has not been sent yet."


@dataclass(frozen=True)
class Delivery:
    owner: str
    key: str
    """Names the occasion, so that a second process which sees it adds no second message."""
    address: str
    thread: str
    title: str
    body: str
    created: float
    attempts: int = 0
    retry: float | None = None
    problem: str = UNSENT
    """Empty once it is sent."""


class Outbox(Table):
    @writes
    def add(self, sql: Sql, deliveries: Sequence[Delivery]) -> None:
        statement = "INSERT INTO outbox VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
        sql.many(statement, [list(vars(each).values()) for each in deliveries])

    @reads
    def due(self, sql: Sql, now: float) -> list[Delivery]:
        return [Delivery(**row) for row in sql.rows("SELECT * FROM outbox WHERE retry <= ? ORDER BY created", now)]

    @reads
    def under(self, sql: Sql, owner: str, key: str) -> list[Delivery]:
        return [Delivery(**row) for row in sql.rows("SELECT * FROM outbox WHERE owner = ? AND key = ?", owner, key)]

    @reads
    def of_thread(self, sql: Sql, owner: str, thread: str) -> list[Delivery]:
        rows = sql.rows("SELECT * FROM outbox WHERE owner = ? AND thread = ? ORDER BY created", owner, thread)
        return [Delivery(**row) for row in rows]

    @reads
    def undelivered(self, sql: Sql, owner: str, since: float) -> list[Delivery]:
        query = "SELECT * FROM outbox WHERE owner = ? AND problem != '' AND created >= ? ORDER BY created"
        return [Delivery(**row) for row in sql.rows(query, owner, since)]

    @writes
    def begin(self, sql: Sql, delivery: Delivery, retry: float | None) -> bool:
        """Take the next attempt, unless another process has. If this one dies, the next is at `retry`."""
        return bool(
            sql.execute(
                "UPDATE outbox SET attempts = attempts + 1, retry = ? "
                "WHERE owner = ? AND key = ? AND address = ? AND attempts = ?",
                *(retry, delivery.owner, delivery.key, delivery.address, delivery.attempts),
            )
        )

    @writes
    def finish(self, sql: Sql, delivery: Delivery, problem: str) -> None:
        sql.execute(
            f"UPDATE outbox SET problem = ?{'' if problem else ', retry = NULL'} "
            "WHERE owner = ? AND key = ? AND address = ?",
            *(problem, delivery.owner, delivery.key, delivery.address),
        )
