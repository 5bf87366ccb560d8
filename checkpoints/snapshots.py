"""Copies of a workspace's files, kept once for each content, and the runs that they were taken for."""

import hashlib
import json
import time
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from .database import Sql, Table, reads, writes


@dataclass(frozen=True)
class TrackedRun:
    """A thread's work from a start to the next pause or end. `baseline` and `steps` are digests of blobs."""

    thread: str
    number: int
    goal: str
    workspace: str
    started: float
    baseline: str | None
    steps: str | None


@dataclass(frozen=True)
class Look:
    """Steps that were seen in a run before it was closed."""

    time: float
    upload: bool
    steps: str


@dataclass(frozen=True)
class Undo:
    """An undo, or a redo with the name of the undo that it `reverses`."""

    name: str
    reverses: str | None
    orders: str
    finished: bool


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


class Snapshots(Table):
    """Blobs belong to a workspace, so only those who could read the files share them."""

    @reads
    def runs(self, sql: Sql, thread: str, goal: str | None = None) -> list[TrackedRun]:
        query = "SELECT * FROM snapshot_runs WHERE thread = ? AND goal = COALESCE(?, goal) ORDER BY number"
        return [TrackedRun(**row) for row in sql.rows(query, thread, goal)]

    @reads
    def latest(self, sql: Sql, workspace: str) -> TrackedRun | None:
        """The last run of any thread that took a baseline of this workspace."""
        query = "SELECT * FROM snapshot_runs WHERE workspace = ? AND baseline IS NOT NULL ORDER BY started DESC LIMIT 1"
        row = sql.row(query, workspace)
        return TrackedRun(**row) if row else None

    @reads
    def last_sign_of_life(self, sql: Sql, run: TrackedRun, before: float) -> float:
        [row] = sql.rows("SELECT MAX(time) AS time FROM events WHERE thread = ? AND time < ?", run.thread, before)
        return max(run.started, row["time"] or 0)

    @writes
    def open(self, sql: Sql, thread: str, goal: str, workspace: str) -> TrackedRun:
        """Start a run. Until it is closed, none of its workspace's blobs is collected."""
        sql.lock("snapshots")
        sql.execute("DELETE FROM snapshot_runs WHERE thread = ? AND baseline IS NULL AND steps IS NULL", thread)
        [last] = sql.rows("SELECT MAX(number) AS number FROM snapshot_runs WHERE thread = ?", thread)
        run = TrackedRun(thread, (last["number"] or 0) + 1, goal, workspace, time.time(), None, None)
        sql.execute("INSERT INTO snapshot_runs VALUES (?, ?, ?, ?, ?, ?, ?)", *vars(run).values())
        return run

    @writes
    def set_baseline(self, sql: Sql, run: TrackedRun, manifest: bytes) -> str:
        digest = _put(sql, run.workspace, manifest)
        query = "UPDATE snapshot_runs SET baseline = ? WHERE thread = ? AND number = ?"
        sql.execute(query, digest, run.thread, run.number)
        return digest

    @writes
    def close(self, sql: Sql, run: TrackedRun, steps: bytes) -> None:
        query = "UPDATE snapshot_runs SET steps = ? WHERE thread = ? AND number = ?"
        sql.execute(query, _put(sql, run.workspace, steps), run.thread, run.number)
        sql.execute("DELETE FROM snapshot_looks WHERE thread = ? AND run = ?", run.thread, run.number)

    @reads
    def open_runs(self, sql: Sql, workspace: str) -> list[TrackedRun]:
        query = "SELECT * FROM snapshot_runs WHERE workspace = ? AND steps IS NULL"
        return [TrackedRun(**row) for row in sql.rows(query, workspace)]

    @writes
    def add_look(self, sql: Sql, run: TrackedRun, look: Look) -> None:
        query = "INSERT INTO snapshot_looks (thread, run, time, upload, steps) VALUES (?, ?, ?, ?, ?)"
        sql.execute(query, run.thread, run.number, look.time, int(look.upload), look.steps)

    @reads
    def looks(self, sql: Sql, run: TrackedRun) -> list[Look]:
        query = "SELECT time, upload, steps FROM snapshot_looks WHERE thread = ? AND run = ? ORDER BY id"
        return [Look(**row) for row in sql.rows(query, run.thread, run.number)]

    @writes
    def save_undo(self, sql: Sql, thread: str, workspace: str, undo: Undo) -> None:
        sql.execute("DELETE FROM snapshot_undos WHERE thread = ? AND name = ?", thread, undo.name)
        sql.execute(
            "INSERT INTO snapshot_undos (thread, workspace, name, reverses, orders, finished) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            *(thread, workspace, undo.name, undo.reverses, undo.orders, int(undo.finished)),
        )

    @reads
    def undos(self, sql: Sql, thread: str, workspace: str) -> list[Undo]:
        query = "SELECT name, reverses, orders, finished FROM snapshot_undos WHERE thread = ? AND workspace = ?"
        return [Undo(**row) for row in sql.rows(f"{query} ORDER BY id", thread, workspace)]

    @reads
    def goals(self, sql: Sql, thread: str) -> dict[str, str]:
        """The text of each of the thread's goals by its id, oldest first."""
        query = "SELECT key, data FROM events WHERE thread = ? AND kind = 'goal' AND agent = 'root' ORDER BY number"
        return {row["key"]: json.loads(row["data"])["text"] for row in sql.rows(query, thread)}

    @writes
    def put(self, sql: Sql, workspace: str, contents: Mapping[str, bytes]) -> None:
        for digest, data in contents.items():
            _put(sql, workspace, data, digest)

    @reads
    def get(self, sql: Sql, workspace: str, digest: str) -> bytes:
        return _get(sql, workspace, digest)

    @writes
    def collect(self, sql: Sql, mentioned: Callable[[bytes], Iterable[str]]) -> int:
        """Delete the blobs that no run needs, and count them. `mentioned` finds the digests in a run's own blobs."""
        sql.lock("snapshots")
        removed = 0
        for workspace in [row["workspace"] for row in sql.rows("SELECT DISTINCT workspace FROM snapshot_blobs")]:
            runs = sql.rows("SELECT baseline, steps FROM snapshot_runs WHERE workspace = ?", workspace)
            if any(run["steps"] is None for run in runs):
                continue
            needed = {digest for run in runs for digest in run.values() if digest}
            for digest in list(needed):
                needed.update(mentioned(_get(sql, workspace, digest)))
            stored = sql.rows("SELECT digest FROM snapshot_blobs WHERE workspace = ?", workspace)
            unused = [(workspace, row["digest"]) for row in stored if row["digest"] not in needed]
            sql.many("DELETE FROM snapshot_blobs WHERE workspace = ? AND digest = ?", unused)
            removed += len(unused)
        return removed


def _put(sql: Sql, workspace: str, data: bytes, digest: str = "") -> str:
    digest = digest or digest_of(data)
    if not sql.row("SELECT 1 FROM snapshot_blobs WHERE workspace = ? AND digest = ?", workspace, digest):
        query = "INSERT INTO snapshot_blobs VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
        sql.execute(query, workspace, digest, zlib.compress(data, 1))
    return digest


def _get(sql: Sql, workspace: str, digest: str) -> bytes:
    [row] = sql.rows("SELECT data FROM snapshot_blobs WHERE workspace = ? AND digest = ?", workspace, digest)
    return zlib.decompress(row["data"])
