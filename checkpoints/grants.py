"""The paths, secrets, hosts and tools that a user has opened to their agents: for a goal, a thread or a project."""

from dataclasses import dataclass

from ..results import Scope
from .database import Database, Sql, Table, reads, writes

_LATEST_GOAL = "(SELECT message FROM threads WHERE id = grants.thread)"


@dataclass(frozen=True)
class Grant:
    kind: str
    target: str
    project: str
    thread: str = ""
    message: str = ""

    @property
    def scope(self) -> Scope:
        return "once" if self.message else "thread" if self.thread else "project"


class Grants(Table):
    def __init__(self, database: Database, user: str) -> None:
        super().__init__(database)
        self.user = user

    @writes
    def add(self, sql: Sql, kind: str, target: str, scope: Scope, *, project: str, thread: str) -> None:
        goal = sql.row("SELECT message FROM threads WHERE id = ?", thread) if scope == "once" else None
        sql.execute(
            "INSERT INTO grants VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            *(self.user, project, "" if scope == "project" else thread, goal["message"] if goal else "", kind, target),
        )

    @reads
    def all(self, sql: Sql) -> list[Grant]:
        """Those that still hold, and so none that was given once for an earlier goal."""
        rows = sql.rows(
            "SELECT kind, target, project, thread, message FROM grants "
            f"WHERE owner = ? AND (message = '' OR message = {_LATEST_GOAL}) ORDER BY project, kind, target",
            self.user,
        )
        return [Grant(**row) for row in rows]

    @writes
    def revoke(self, sql: Sql, target: str, project: str) -> int:
        return sql.execute(
            "DELETE FROM grants WHERE owner = ? AND target = ? AND project = ?", self.user, target, project
        )
