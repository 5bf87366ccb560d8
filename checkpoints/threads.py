"""Threads: whose they are, their settings, their latest goal and how it ended."""

import json
import re
import time
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from ..errors import UsageError
from ..results import Result
from . import keys
from .database import Row, Sql, Table, reads, writes
from .journal import Journal

_ACCENTS = re.compile("[\u0300-\u036f]")
_TABLES_WITH = {
    "sqlite": "SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.name = ?",
    "postgres": "SELECT table_name AS name FROM information_schema.columns "
    "WHERE table_schema = current_schema() AND column_name = ?",
}


@dataclass(frozen=True)
class Thread:
    id: str
    owner: str
    title: str
    """The start of the first goal."""
    settings: dict[str, Any]
    goal: str
    message: str
    """The id of the message that holds the latest goal."""
    result: Result | None
    """Absent while the thread runs, and after its runner was killed."""
    created: float
    updated: float

    @property
    def goal_title(self) -> str:
        """The start of the latest goal, which is the one that the result belongs to."""
        return _title(self.goal)

    @property
    def finished(self) -> bool:
        return self.result is not None and self.result.status != "paused"


def lease_name(thread: str) -> str:
    return f"thread:{thread}"


class Threads(Table):
    @writes
    def set_goal(self, sql: Sql, thread: str, owner: str, goal: str, message: str, settings: dict[str, Any]) -> None:
        """Create the thread, or give it its next goal."""
        now, title = time.time(), _title(goal)
        sql.execute(
            "UPDATE firings SET result = (SELECT result FROM threads WHERE id = thread_id), "
            "last_expense = (SELECT COALESCE(MAX(id), 0) FROM ledger) WHERE last_expense IS NULL AND owner = ? "
            "AND thread_id IN (SELECT id FROM threads WHERE id = ? "
            "AND (result IS NOT NULL OR message != ? AND goal != ?))",
            *(owner, thread, message, goal.replace("\0", "")),
        )
        changed = sql.execute(
            "INSERT INTO threads VALUES (?, ?, ?, ?, ?, ?, NULL, ?, ?) ON CONFLICT (id) DO UPDATE SET "
            "settings = excluded.settings, goal = excluded.goal, message = excluded.message, result = NULL, "
            "updated = excluded.updated WHERE threads.owner = excluded.owner",
            *(thread, owner, title, json.dumps(settings), goal.replace("\0", ""), message, now, now),
        )
        if not changed:
            raise UsageError(f"The thread name {thread!r} is taken; choose another.")

    @writes
    def reword_goal(self, sql: Sql, thread: str, goal: str, message: str) -> None:
        sql.execute("UPDATE threads SET goal = ?, message = ? WHERE id = ?", goal.replace("\0", ""), message, thread)

    @writes
    def set_settings(self, sql: Sql, thread: str, settings: dict[str, Any]) -> None:
        sql.execute("UPDATE threads SET settings = ? WHERE id = ?", json.dumps(settings), thread)

    @writes
    def set_result(self, sql: Sql, thread: str, result: Result | None) -> None:
        stored = result and result.model_dump_json()
        sql.execute("UPDATE threads SET result = ?, updated = ? WHERE id = ?", stored, time.time(), thread)

    @reads
    def find(self, sql: Sql, thread: str, owner: str) -> Thread | None:
        row = sql.row("SELECT * FROM threads WHERE id = ? AND owner = ?", thread, owner)
        return _thread(row) if row else None

    async def get(self, thread: str | None, owner: str) -> Thread:
        """The named thread, or with no name the one that was last used."""
        if thread is None:
            if latest := await self.recent(owner, limit=1):
                return latest[0]
            raise UsageError("There are no threads yet; start one with `retinue run GOAL`.")
        if found := await self.find(thread, owner):
            return found
        raise UsageError(f"There is no thread {thread!r}; `retinue threads` lists them.")

    @reads
    def recent(self, sql: Sql, owner: str, *, limit: int, containing: str = "", before: float = 1e18) -> list[Thread]:
        """Newest first. Each word of `containing` must be in the thread's name, or in any of its goals or messages."""
        words = _folded(containing).split()
        rows = sql.rows(
            "SELECT * FROM threads WHERE owner = ? AND updated < ? ORDER BY updated DESC LIMIT ?",
            *(owner, before, 10**9 if words else limit),
        )
        if words:
            written = _written_by(sql, owner)
            texts = (_folded(" ".join([row["id"], row["title"], row["goal"], *written[row["id"]]])) for row in rows)
            rows = [row for row, text in zip(rows, texts, strict=True) if all(word in text for word in words)]
        return [_thread(row) for row in rows[:limit]]

    async def running(self, thread: str) -> bool:
        return await self.database.leased(lease_name(thread))

    async def status(self, thread: Thread) -> str:
        """A result's status, or `running`. A thread whose runner was killed is `paused`: `resume` goes on."""
        if thread.result:
            return thread.result.status
        return "running" if await self.running(thread.id) else "paused"

    @writes
    def copy(self, sql: Sql, source: Thread, name: str, *, goal: str, message: str, until: float) -> None:
        """Start a thread with another's settings, variables, subordinates' conversations and events up to a time."""
        now = time.time()
        sql.execute(
            "INSERT INTO threads VALUES (?, ?, ?, ?, ?, ?, NULL, ?, ?)",
            *(name, source.owner, source.title, json.dumps(source.settings), goal, message, now, now),
        )
        copies = {
            "variables": ("name, key, value", "", ()),
            "journal": ("key, outcome", "AND key LIKE ?", (keys.conversation(step="%"),)),
            "events": ("number, key, time, agent, kind, data", "AND time <= ?", (until,)),
        }
        for table, (columns, condition, values) in copies.items():
            statement = f"INSERT INTO {table} SELECT ?, {columns} FROM {table} WHERE thread = ? {condition}"
            sql.execute(statement, name, source.id, *values)
        Journal(self.database, name).record(sql, keys.forked_from, source.id)

    async def origin(self, thread: str) -> str | None:
        """The thread that this one was forked from, which may have been deleted since."""
        return await Journal(self.database, thread).outcome(keys.forked_from)

    @writes
    def delete(self, sql: Sql, thread: str) -> None:
        for table in sql.rows(_TABLES_WITH[sql.dialect], "thread"):
            sql.execute(f'DELETE FROM "{table["name"]}" WHERE thread = ?', thread)
        sql.execute("UPDATE firings SET result = NULL WHERE thread_id = ?", thread)
        sql.execute("DELETE FROM threads WHERE id = ?", thread)


def _title(goal: str) -> str:
    return " ".join(goal[:400].split())[:120]


def _written_by(sql: Sql, owner: str) -> dict[str, list[str]]:
    """The user's goals and messages, by thread."""
    rows = sql.rows(
        "SELECT thread, data FROM events WHERE thread IN (SELECT id FROM threads WHERE owner = ?) "
        "AND kind IN ('goal', 'message') AND (kind = 'message' OR agent = 'root')",
        owner,
    )
    written = defaultdict(list)
    for row in rows:
        written[row["thread"]].append(json.loads(row["data"])["text"])
    return written


def _folded(text: str) -> str:
    """Without case and accents. The databases' own `lower` knows only ASCII, or depends on the locale."""
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())


def _thread(row: Row) -> Thread:
    result = Result.model_validate_json(row["result"]) if row["result"] else None
    return Thread(**row | {"settings": json.loads(row["settings"]), "result": result})
