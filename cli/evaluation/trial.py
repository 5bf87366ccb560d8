"""One task: a fresh folder and a fresh store, the agent's run, and then the check."""

import asyncio
import inspect
import json
import secrets
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from ...checkpoints.ledger import Caps, Expense, Ledger, Reservation
from ...checkpoints.saver import Saver
from ...checkpoints.sqlite import SqliteDatabase
from ...computer.computer import Computer
from ...computer.folders import remove
from ...computer.masking import Mask
from ...errors import RetinueError
from ...events import Listener
from ...graph.services import GraphServices
from ...messages import excerpt
from ...results import Result, Usage
from ...settings import LOCAL_USER, Settings
from ...threads.runner import ThreadRunner
from . import checker
from .outcomes import Outcome
from .tasks import Task

_GRACE_SECONDS = 30  # the time limit pauses a run at its next safe point; this is for one that reaches none
CHECK_OUTPUT_CHARS = 2000


@dataclass(frozen=True)
class Conditions:
    """What all the tasks of one evaluation share."""

    settings: Settings
    database: SqliteDatabase
    """The user's own."""
    folder: Path
    keep: bool
    share_memory: bool
    check_timeout: float
    listener: Listener
    seconds: float
    """The agent's time for one task."""
    environment: Mapping[str, str]
    """The variables for the processes of a folder task."""


class Trial:
    def __init__(self, task: Task, number: int, conditions: Conditions) -> None:
        self._task, self._conditions = task, conditions
        self._thread = f"eval-{task.slug}-{secrets.token_hex(4)}"
        self._folder = conditions.folder / f"{number}-{task.slug}"
        self._settings = conditions.settings.model_copy(update={"workspace": self._folder / "workspace"})
        self._usage = Usage()

    async def run(self) -> Outcome:
        """Whatever goes wrong is this task's outcome, and no other's concern."""
        started, clock = datetime.now(UTC), time.monotonic()
        found: dict[str, Any] = {"answer": "", "solved": False, "check_output": ""}
        try:
            await asyncio.to_thread(self._lay_out)
            result = await self._attempt()
            found |= result.model_dump(include={"status", "answer", "reason"})
            found["seconds"] = round(time.monotonic() - clock, 3)
            found["solved"], found["check_output"] = await self._check(result.answer)
        except Exception as error:
            reason = str(error) if isinstance(error, RetinueError) else f"{type(error).__name__}: {error}"
            found |= {"status": "error", "reason": reason}
            found.setdefault("seconds", round(time.monotonic() - clock, 3))
        finally:
            await self._clear()
        identity: dict[str, Any] = {"id": self._task.id, "family": self._task.family, "thread_id": self._thread}
        return Outcome(**Mask(self._settings).within(found), **identity, usage=self._usage, started=started)

    def _lay_out(self) -> None:
        self._settings.workspace.mkdir(parents=True)
        for name, text in self._task.files.items():
            (path := self._settings.workspace / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode(errors="replace"))

    async def _attempt(self) -> Result:
        async with AsyncExitStack() as cleanup:
            database, settings = self._conditions.database, self._settings
            if not self._conditions.share_memory:
                settings = await cleanup.enter_async_context(self._allowance())
                database = SqliteDatabase(self._folder / "home")
                cleanup.push_async_callback(database.close)
            services = await asyncio.to_thread(
                GraphServices, settings, database=database, listener=self._conditions.listener
            )
            cleanup.push_async_callback(services.close)
            cleanup.push_async_callback(self._count, Ledger(database, LOCAL_USER))
            runner = ThreadRunner(self._thread, settings, services, Saver(database))
            try:
                async with asyncio.timeout(settings.max_time and settings.max_time + _GRACE_SECONDS):
                    return await runner.start(self._task.goal)
            except TimeoutError:
                return Result(thread_id=self._thread, status="paused", reason="It did not stop at its time limit.")

    async def _count(self, ledger: Ledger) -> None:
        self._usage = (await ledger.breakdown("thread", thread=self._thread)).get(self._thread, Usage())

    @asynccontextmanager
    async def _allowance(self) -> AsyncIterator[Settings]:
        """Enter the task in the user's own ledger, so that `retinue cost` shows it and the daily budget holds."""
        settings, ledger = self._settings, Ledger(self._conditions.database, LOCAL_USER)
        expense = Expense(self._thread, self._thread, "root", "", "eval", settings.model or "eval", steps=0)
        caps = Caps(settings.max_steps, settings.budget, settings.daily_budget)
        reservation = await ledger.reserve(expense, Decimal(0), settings.budget, caps)
        assert isinstance(reservation, Reservation)  # nothing is the least that is asked for
        try:
            yield settings.model_copy(update={"budget": reservation.amount, "daily_budget": None})
        finally:
            await ledger.settle(reservation, self._usage)

    async def _check(self, answer: str) -> tuple[bool, str]:
        """On a computer of its own, once the agent's processes have ended, so that none can watch or meddle."""
        if not self._settings.keep_running:
            await Computer(self._settings, self._thread).close()
        token = secrets.token_hex(16)
        output = await self._examiner().execute(
            ["python", "-I", "-B", "-u", "-X", "utf8", "-c", inspect.getsource(checker)],
            stdin=json.dumps({"check": self._task.check, "answer": answer, "token": token}),
            timeout=self._conditions.check_timeout,
        )
        said = f"{output.text.replace(token, '').strip()}\n{output.note}".strip()
        solved = output.exit_code == 0 and token in output.text
        unexplained = "" if solved else f"The check ended early, with exit code {output.exit_code}."
        return solved, excerpt(said or unexplained, CHECK_OUTPUT_CHARS)

    def _examiner(self) -> Computer:
        return Computer(self._settings, f"{self._thread}:check")

    async def _clear(self) -> None:
        await self._examiner().forget()
        await Computer(self._settings, self._thread).forget()
        if not self._conditions.keep:
            await asyncio.to_thread(remove, self._folder)
