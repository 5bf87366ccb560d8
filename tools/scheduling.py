"""Makes a schedule and says how it stands, in the same way for the command line, the web page and the agent."""

import re
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from decimal import Decimal, InvalidOperation
from typing import Any

from ..checkpoints.outbox import Outbox
from ..checkpoints.schedules import UNDER_WAY, Firing, Schedule, Schedules, month_start
from ..checkpoints.timetable import Timetable
from ..computer.masking import Mask
from ..config.thread_settings import kept
from ..errors import UsageError
from ..settings import LOCAL_USER, Options, Settings
from ..web.addresses import private_places
from ..web.notifications import failure

MAX_SCHEDULES = 100
MAX_GOAL_CHARS = 20_000
_NAME = re.compile(r"\w(?:[\w .-]{0,62}\w)?")
_WALLS = ("workspace", "sandbox", "approvals", "secrets", "web")


async def draft(
    schedules: Schedules,
    name: str,
    goal: str,
    timetable: Timetable,
    settings: Settings,
    chosen: Mapping[str, Any],
    monthly_budget: object = None,
) -> Schedule:
    """A checked schedule, not yet stored.

    It keeps the walls of `settings`, and the settings that `chosen` names. The others are read when it fires.
    It also opens the private hosts that its goal names, or each run would stop to ask. `terms` shows them.
    """
    if not _NAME.fullmatch(name):
        raise UsageError("A schedule's name is 1 to 64 letters and digits, with spaces, dots or dashes between them.")
    if not goal.strip() or len(goal) > MAX_GOAL_CHARS:
        raise UsageError(f"A schedule's goal must have 1 to {MAX_GOAL_CHARS:,} characters.")
    if len({name, *(each.name for each in await schedules.all())}) > MAX_SCHEDULES:
        raise UsageError(f"You have {MAX_SCHEDULES} schedules, the most allowed; remove one first.")
    local, cap = schedules.owner == LOCAL_USER, _cap(monthly_budget, settings)
    if not local and cap > settings.monthly_budget:
        raise UsageError(f"This server allows a schedule at most {settings.monthly_budget} USD a month.")
    names = {*chosen, *_WALLS} if local else chosen.keys() & Options.model_fields.keys()
    stored = {name: value for name, value in kept(settings).items() if name in names}
    if local and settings.sandbox.network and (hosts := await private_places(goal)):
        stored["web"] = {"allow_hosts": list(dict.fromkeys([*settings.web.allow_hosts, *hosts]))}
    return Schedule(
        schedules.owner, name, Mask(settings).within(goal.strip()).replace("\0", ""), timetable, stored, cap
    )


def _cap(given: object, settings: Settings) -> Decimal:
    try:
        if 0 <= (cap := settings.monthly_budget if given is None else Decimal(str(given))) <= 1_000_000:
            return cap
    except InvalidOperation:
        pass
    raise UsageError("The monthly budget must be a number of US dollars from 0 to 1000000, such as 20.")


def terms(schedule: Schedule, now: float) -> list[str]:
    """Its times, its cap and its reach, a sentence each."""
    timetable, settings = schedule.timetable, schedule.settings
    lines = [f"When: {timetable.in_words}."]
    if (timetable.cron or timetable.every) and not schedule.paused:
        lines.append(f"Next: {'; '.join(timetable.upcoming(now))}.")
    each_run = f", and {settings['budget']} USD a run" if "budget" in settings else ""
    lines.append(f"Cap: {schedule.monthly_budget} USD a month{each_run}.")
    sandbox = settings.get("sandbox", {})
    reach = {
        "Folder": [settings["workspace"]] if "workspace" in settings else [],
        "May also read": sandbox.get("readable"),
        "May also write": sandbox.get("writable"),
        "Private hosts": settings.get("web", {}).get("allow_hosts"),
        "Secrets": settings.get("secrets"),
        "Approved in advance": ["whatever a run would ask (--yes)"] if settings.get("yes") else [],
        "Sandbox": ["none"] if sandbox.get("kind") == "none" else [],
    }
    return lines + [f"{label}: {', '.join(values)}" for label, values in reach.items() if values]


async def standing(schedules: Schedules, schedule: Schedule, firings: int) -> dict[str, Any]:
    """The schedule as JSON, with its latest firings, newest first."""
    now, timetable, name = time.time(), schedule.timetable, schedule.name
    history = await schedules.history(name, firings)
    costs = await schedules.costs(name, history[-1].started) if history else {}
    return {
        "name": name,
        "goal": schedule.goal,
        "when": timetable.in_words,
        "cron": timetable.cron,
        "every": timetable.every,
        "at": None if timetable.cron or timetable.every else _iso(timetable.start),
        "zone": timetable.zone,
        "due": None if schedule.paused else _iso(schedule.due),
        "next": [] if schedule.paused else timetable.upcoming(now),
        "paused": bool(schedule.paused),
        "reason": schedule.paused,
        "monthly_budget": float(schedule.monthly_budget),
        "spent_this_month": float(sum((await schedules.costs(name, month_start(now))).values())),
        "settings": schedule.settings,
        "firings": [await _record(schedules, each, costs.get(each.thread_id, Decimal(0))) for each in history],
    }


async def _record(schedules: Schedules, firing: Firing, cost: Decimal) -> dict[str, Any]:
    result, deliveries = firing.result, await Outbox(schedules.database).of_thread(firing.owner, firing.thread_id)
    is_open = firing.status in (*UNDER_WAY, "paused")  # no scheduler may have looked since its thread ended
    return {
        "thread_id": firing.thread_id,
        "started": _iso(firing.started),
        "status": firing.status if not is_open else result.status if result else "running",
        "answer": result.answer if result else "",
        "reason": result.reason if result else "",
        "note": firing.note,
        "cost_usd": float(cost),
        "undelivered": [failure(each) for each in deliveries if each.problem],
    }


def _iso(moment: float | None) -> str | None:
    return None if moment is None else datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds")
