"""A thread's events in order, and the parts of whatever it is doing now, for anyone who watches."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from ..events import Event
from .database import Sql, ThreadTable, reads, writes


class EventLog(ThreadTable):
    @writes
    def append(self, sql: Sql, event: Event) -> int | None:
        """Return the event's number, or nothing if it was already there."""
        sql.lock(f"events:{self.thread}")
        data = event.data | {"private": True} if event.private else event.data  # the table has no column for it
        added = sql.row(
            "INSERT INTO events VALUES (?, (SELECT COALESCE(MAX(number), 0) + 1 FROM events WHERE thread = ?), "
            "?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING number",
            *(self.thread, self.thread, event.key, event.time, event.agent, event.kind, json.dumps(data)),
        )
        return added["number"] if added else None

    @reads
    def after(self, sql: Sql, number: int = 0, limit: int = 10**9) -> list[Event]:
        rows = sql.rows(
            "SELECT kind, agent, data, key, time, number FROM events WHERE thread = ? AND number > ? "
            "ORDER BY number LIMIT ?",
            *(self.thread, number, limit),
        )
        stored = [row | {"data": json.loads(row["data"])} for row in rows]
        return [Event(private=row["data"].pop("private", False), **row) for row in stored]

    @reads
    def before_latest_goal(self, sql: Sql, agent: str) -> int:
        """The number to read `after`, for the agent's latest goal and all that followed it."""
        query = "SELECT number FROM events WHERE thread = ? AND kind = 'goal' AND agent = ? ORDER BY 1 DESC LIMIT 1"
        row = sql.row(query, self.thread, agent)
        return row["number"] - 1 if row else 0

    @writes
    def set_live(self, sql: Sql, parts: Sequence[Event]) -> None:
        sql.execute(
            "INSERT INTO live VALUES (?, ?) ON CONFLICT (thread) DO UPDATE SET parts = excluded.parts",
            *(self.thread, json.dumps([asdict(part) for part in parts])),
        )

    @reads
    def live(self, sql: Sql) -> list[Event]:
        """Each reply and command that is under way, with the end of its text so far, and each agent's node."""
        row = sql.row("SELECT parts FROM live WHERE thread = ?", self.thread)
        return [Event(**part) for part in json.loads(row["parts"])] if row else []
