"""Shows and edits schedules, each with its history of verdicts and cost."""

import asyncio
import logging
import time
from decimal import Decimal
from typing import Any

from fastapi import APIRouter
from pydantic import Field

from ...checkpoints.schedules import Schedules
from ...checkpoints.timetable import read_timetable
from ...errors import UsageError
from ...threads.scheduler import Scheduler
from ...tools.scheduling import draft, standing
from ..backend import Backend, NotFound
from .caller import Body, Caller, Visitor
from .folders import make_workspace

router = APIRouter(prefix="/schedules")

_SHOWN_FIRINGS = 30


class NewSchedule(Body):
    name: str
    goal: str
    cron: str | None = None
    every: str | None = None
    at: str | None = None
    zone: str | None = None
    workspace: str | None = None
    budget: Decimal | None = Field(None, ge=0, le=1_000_000)
    monthly_budget: Decimal | None = None


def scheduler(backend: Backend) -> Scheduler:
    return Scheduler(backend.database, backend.launcher, logging.getLogger("retinue").warning)


@router.get("")
async def list_schedules(caller: Caller) -> list[dict[str, Any]]:
    schedules = Schedules(caller.database, caller.user)
    return [await standing(schedules, each, _SHOWN_FIRINGS) for each in await schedules.all()]


@router.post("", status_code=201)
async def add(caller: Caller, body: NewSchedule) -> dict[str, Any]:
    schedules, name, now = Schedules(caller.database, caller.user), body.name.strip(), time.time()
    if await schedules.find(name):
        raise UsageError(f"There is already a schedule {name!r}; choose another name.")
    timetable = await asyncio.to_thread(read_timetable, now, **body.model_dump(include={"cron", "every", "at", "zone"}))
    chosen = body.model_dump(include={"budget"}, exclude_none=True)
    settings = await caller.settings(await caller.backend.new_thread(caller.user), body.workspace)
    settings = settings.model_copy(update=chosen)
    schedule = await draft(schedules, name, body.goal, timetable, settings, chosen, body.monthly_budget)
    if "workspace" in schedule.settings and not await asyncio.to_thread(settings.workspace.is_dir):
        await asyncio.to_thread(make_workspace, settings.workspace)
    await schedules.put(schedule, now)
    return await standing(schedules, await schedules.get(name), 0)


@router.post("/{name}/run", status_code=201)
async def run_now(caller: Caller, name: str) -> dict[str, str]:
    await _own(caller, name)
    return {"thread_id": (await scheduler(caller.backend).fire_now(caller.user, name)).thread_id}


@router.post("/{name}/pause", status_code=204)
async def pause(caller: Caller, name: str) -> None:
    await (await _own(caller, name)).pause(name)


@router.post("/{name}/resume", status_code=204)
async def resume(caller: Caller, name: str) -> None:
    schedules = await _own(caller, name)
    await schedules.resume(await schedules.get(name), time.time())


@router.delete("/{name}", status_code=204)
async def remove(caller: Caller, name: str) -> None:
    await (await _own(caller, name)).remove(name)


async def _own(caller: Visitor, name: str) -> Schedules:
    if not await (schedules := Schedules(caller.database, caller.user)).find(name):
        raise NotFound(f"There is no schedule {name[:80]!r}; it may have been removed.")
    return schedules
