"""Sees an evaluation through: what is refused before it starts, its tasks, Ctrl-C, and the report."""

import asyncio
import json
import math
import os
import re
import signal
import tempfile
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click
from pydantic import BaseModel

from ...checkpoints.sqlite import SqliteDatabase
from ...computer.folders import remove
from ...computer.sandbox import choose
from ...config.loading import load_settings
from ...errors import RetinueError, UsageError
from ...events import Event, Listener
from ...settings import Settings
from ...tracing.account import Account
from ..terminal_text import printable
from .command_line_agent import open_command_line
from .display import figures_table, outcome_line, validation_lines
from .folder_tasks import FolderTask
from .folder_trial import OpenAgent, run_folder_task
from .outcomes import Outcome, Report
from .task_environment import task_environment
from .tasks import AnyTask, NamedTask, Task
from .trial import Conditions, Trial
from .upload import upload
from .validation import validate_task

Found = TypeVar("Found", bound=BaseModel)

DEFAULT_SECONDS = 600
FOLDER_SECONDS = 1800
_INTERRUPTED = 130


@dataclass(frozen=True)
class Plan:
    jobs: int
    check_timeout: float
    share_memory: bool
    keep: Path | None
    log: Path | None
    dataset: str | None
    """The LangSmith dataset to upload to."""
    as_json: bool


def evaluate(tasks: Sequence[Task], flags: dict[str, Any], plan: Plan) -> int:
    """Runs the tasks of a JSON Lines file. Returns the exit status."""
    settings = _sandboxed(_settings(flags))
    seconds = settings.max_time or DEFAULT_SECONDS
    settings = settings.model_copy(update={"max_time": seconds})
    if plan.dataset:
        Account.read(settings.environment).check()
    with _conditions(settings, flags, plan, seconds) as conditions:
        _say(f"Tasks: {len(tasks)}, each with up to {seconds:g} s and ${settings.budget}.")
        outcomes = _run(tasks, lambda *given: Trial(*given).run(), outcome_line, conditions, plan)
    report = _report(tasks, outcomes, plan)
    if plan.dataset and not report.not_run:
        try:
            _say(f"Uploaded experiment {upload(report, tasks, plan.dataset, settings)} to dataset {plan.dataset}.")
        except RetinueError as error:
            _say(f"Error: {error}")
            return 1
    return _exit_status(report)


def evaluate_folder(
    tasks: Sequence[FolderTask],
    flags: dict[str, Any],
    plan: Plan,
    timeout: float | None,
    open_agent: OpenAgent = open_command_line,
) -> int:
    """Runs the tasks of a folder. Returns the exit status."""
    settings, seconds = _sandboxed(_settings(flags)), timeout or FOLDER_SECONDS
    with _conditions(settings, flags, plan, seconds) as conditions:
        _say(f"Tasks: {len(tasks)}, each with up to {seconds:g} s, and ${settings.budget} a goal.")
        outcomes = _run(tasks, partial(run_folder_task, open_agent), outcome_line, conditions, plan)
    return _exit_status(_report(tasks, outcomes, plan))


def validate(tasks: Sequence[FolderTask], flags: dict[str, Any], plan: Plan) -> int:
    """Tests the checks of a folder's tasks. Returns the exit status."""
    with _conditions(_settings(flags), flags, plan, math.inf) as conditions:
        found = _run(tasks, validate_task, validation_lines, conditions, plan)
    valid = sum(each.valid for each in found)
    click.echo(f"\n{valid} of {len(tasks)} tasks are valid.", err=plan.as_json)
    if plan.as_json:
        click.echo(json.dumps({"tasks": [each.model_dump() for each in sorted(found, key=lambda each: each.id)]}))
    return _INTERRUPTED if len(found) < len(tasks) else int(valid < len(tasks))


def _report(tasks: Sequence[NamedTask], outcomes: Sequence[Outcome], plan: Plan) -> Report:
    report = Report.of([task.id for task in tasks], outcomes)
    click.echo(f"\n{figures_table(report)}", err=plan.as_json)
    if plan.as_json:
        click.echo(report.model_dump_json(ensure_ascii=True))
    if report.not_run:
        unsent = ", and nothing was uploaded" if plan.dataset else ""
        _say(f"Interrupted: {len(report.not_run)} of {len(tasks)} tasks are not counted{unsent}.")
    return report


def _exit_status(report: Report) -> int:
    return _INTERRUPTED if report.not_run else 1 if report.total.errors else 0


@contextmanager
def _conditions(settings: Settings, flags: dict[str, Any], plan: Plan, seconds: float) -> Iterator[Conditions]:
    if plan.log:
        _append(plan.log, "", on_failure=_refuse)
    with _folder(plan.keep) as folder:
        yield Conditions(
            settings=settings,
            database=SqliteDatabase(settings.home),
            folder=folder,
            keep=plan.keep is not None,
            share_memory=plan.share_memory,
            check_timeout=plan.check_timeout,
            listener=_notices(),
            seconds=seconds,
            environment=task_environment(settings, flags),
        )


def _run(
    tasks: Sequence[AnyTask],
    run_task: Callable[[AnyTask, int, Conditions], Awaitable[Found]],
    line: Callable[[Found, int], str],
    conditions: Conditions,
    plan: Plan,
) -> list[Found]:
    """Shows and logs each task as it ends. After Ctrl-C, returns those that had ended."""
    found: list[Found] = []
    waiting, width = enumerate(tasks, 1), max(len(task.id) for task in tasks)

    async def work() -> None:
        for number, task in waiting:
            found.append(latest := await run_task(task, number, conditions))
            click.echo(line(latest, width), err=plan.as_json)
            if plan.log:
                _append(plan.log, f"{latest.model_dump_json(ensure_ascii=True)}\n", on_failure=_say)

    asyncio.run(_run_workers(work, min(plan.jobs, len(tasks)), conditions.database))
    return found


async def _run_workers(work: Callable[[], Coroutine[Any, Any, None]], jobs: int, database: SqliteDatabase) -> None:
    workers = [asyncio.create_task(work()) for _ in range(jobs)]

    def interrupt() -> None:
        if any(worker.cancelling() for worker in workers):
            os._exit(_INTERRUPTED)
        _say("Stopping. Press Ctrl-C again to leave at once.")
        for worker in workers:
            worker.cancel()

    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, interrupt)
    try:
        for ending in await asyncio.gather(*workers, return_exceptions=True):
            if isinstance(ending, Exception):
                raise ending
    finally:
        await database.close()


def _settings(flags: dict[str, Any]) -> Settings:
    """As in the current folder, whose `.env` counts if it is trusted. A task's folder is never trusted."""
    if "workspace" in flags:
        raise UsageError("Each task gets a fresh folder, so there is no --workspace; --keep DIR keeps the folders.")
    return load_settings(**flags)


def _sandboxed(settings: Settings) -> Settings:
    if choose(settings) == "none" and settings.sandbox.kind != "none" and not settings.yes:
        raise UsageError("No sandbox works here; install bubblewrap, or pass --yes to run tasks and checks without.")
    return settings


@contextmanager
def _folder(keep: Path | None) -> Iterator[Path]:
    """A new folder, in `keep` or else for the time being. Nothing that was there before is touched."""
    try:
        if keep:
            keep.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="retinue-eval-", dir=keep)).resolve()
    except OSError as error:
        raise UsageError(f"No folder can be made in {keep or tempfile.gettempdir()}: {error.strerror}.") from None
    try:
        yield folder
    finally:
        if keep:
            _say(f"The tasks' folders are in {folder}.")
        else:
            remove(folder)


def _append(log: Path, text: str, *, on_failure: Callable[[str], None]) -> None:
    try:
        with log.open("a") as file:
            file.write(text)
    except OSError as error:
        on_failure(f"The log {log} cannot be written: {error.strerror}.")


def _notices() -> Listener:
    """Shows each notice once, however many tasks meet it, and whatever its numbers."""
    seen: set[str] = set()

    def show(event: Event) -> None:
        if event.kind == "notice" and (gist := re.sub(r"[\d.]+", "", event.data["text"])) not in seen:
            seen.add(gist)
            _say(printable(event.data["text"]))

    return show


def _say(text: str) -> None:
    click.echo(text, err=True)


def _refuse(text: str) -> None:
    raise UsageError(text)
