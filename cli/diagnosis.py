"""What `retinue doctor` looks at."""

import asyncio
import shutil
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass
from typing import Literal

from ..checkpoints.migrations import stored_format
from ..checkpoints.outbox import Outbox
from ..checkpoints.scheduler_marks import NOTHING_FIRES, would_fire
from ..checkpoints.schedules import Schedules
from ..checkpoints.sqlite import SqliteDatabase
from ..computer.sandbox import inspect
from ..config.loading import FOLDER_CONFIG
from ..errors import RetinueError
from ..models.catalog import Models
from ..prompts.persona import Personas
from ..prompts.templates import Prompts
from ..settings import LOCAL_USER, Settings
from ..tools.registry import Registry
from ..web.notifications import address_problems, failure

Level = Literal["ok", "warning", "error"]
Remarks = list[tuple[Level, str]]
_LOW_DISK_BYTES = 500_000_000
_WEEK_SECONDS = 7 * 86_400


@dataclass(frozen=True)
class Finding:
    subject: str
    level: Level
    text: str


async def diagnose(settings: Settings) -> list[Finding]:
    database = SqliteDatabase(settings.home)
    subjects: dict[str, Callable[[], Awaitable[Remarks]]] = {
        "settings": lambda: _settings(settings),
        "storage": lambda: _storage(settings, database),
        "model": lambda: _models(settings),
        "sandbox": lambda: _sandbox(settings),
        "tools": lambda: _tools(settings, database),
        "schedules": lambda: _schedules(settings, database),
        "messages": lambda: _messages(settings, database),
    }
    findings: list[Finding] = []
    for subject, look in subjects.items():
        try:
            findings += [Finding(subject, level, text) for level, text in await look()]
        except RetinueError as error:
            findings.append(Finding(subject, "error", str(error)))
    await database.close()
    return findings


async def _settings(settings: Settings) -> Remarks:
    remarks: Remarks = [("ok", f"Home {settings.home}, cache {settings.cache}, workspace {settings.workspace}.")]
    own = [name for name in (".env", FOLDER_CONFIG.parent.name) if (settings.workspace / name).exists()]
    if own and not settings.trusted:
        remarks.append(("warning", f"This folder's {' and '.join(own)} will count only after `retinue config trust`."))
    return remarks + [("warning", problem) for problem in Personas(Prompts(settings.home)).problems]


async def _storage(settings: Settings, database: SqliteDatabase) -> Remarks:
    version, check = await database.transact(lambda sql: (stored_format(sql), sql.rows("PRAGMA quick_check(1)")))
    if (state := check[0]["quick_check"]) != "ok":
        return [("error", f"{database.path} is damaged ({' '.join(state.split())}); restore a back-up.")]
    free = shutil.disk_usage(settings.home).free
    text = f"Format {version}, {database.path.stat().st_size / 1e6:.1f} MB, with {free / 1e9:.1f} GB free on its disk."
    return [("warning" if free < _LOW_DISK_BYTES else "ok", text)]


async def _models(settings: Settings) -> Remarks:
    async with aclosing(Models(settings, Prompts(settings.home))) as models:
        embedded = await models.is_embedded()
        planner = None if embedded else (await models.get()).profile.name
        offers = await models.offers()
    remarks: Remarks = []
    for offer in offers:
        profile, price = offer.profile, offer.price
        cost = f"{price.input} and {price.output} USD a million tokens" if price else "no known price, so set `price`"
        role = " (the planner's)" if offer.name == planner else ""
        remarks.append(
            (
                "ok" if price else "warning",
                f"{offer.name}{role}: window {profile.window:,}, {profile.protocol} calls, {cost}.",
            )
        )
    if embedded:
        remarks.append(("ok", "The planner's model is embedded, and is downloaded when first used."))
    return remarks


async def _sandbox(settings: Settings) -> Remarks:
    report = await inspect(settings)
    first: Remarks = [("warning" if report.kind == "none" else "ok", f"{report.kind}. {report.summary}")]
    return first + [("warning", warning) for warning in report.warnings]


async def _tools(settings: Settings, database: SqliteDatabase) -> Remarks:
    registry = Registry(settings, database, None, user=LOCAL_USER)
    try:
        await registry.refresh()
        remarks: Remarks = [("ok", f"{len(registry.names())} tools.")]
    finally:
        await registry.close()
    if not shutil.which("node"):
        remarks.append(("warning", "Node.js is not installed, so JavaScript cannot be run."))
    return remarks + [("warning", problem) for problem in registry.problems]


async def _schedules(settings: Settings, database: SqliteDatabase) -> Remarks:
    schedules = await Schedules(database, LOCAL_USER).all()
    remarks: Remarks = [("warning", f"{each.name} is paused. {each.paused}") for each in schedules if each.paused]
    if active := [each for each in schedules if each.due and not each.paused]:
        fires = would_fire(settings.home)
        remarks.append(
            ("ok", f"{len(active)} active, and a scheduler is running.") if fires else ("warning", NOTHING_FIRES)
        )
    return remarks


async def _messages(settings: Settings, database: SqliteDatabase) -> Remarks:
    remarks: Remarks = [("error", problem) for problem in await asyncio.to_thread(address_problems, settings)]
    if settings.notify_to and not remarks:
        remarks.append(("ok", "`retinue tools run notify_user text=Hello` sends a test to your addresses."))
    failed = await Outbox(database).undelivered(LOCAL_USER, time.time() - _WEEK_SECONDS)
    return remarks + [("warning", failure(each)) for each in failed[-5:]]
