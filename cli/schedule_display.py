"""Words for `retinue schedule`: a schedule in brief and in full, and what would keep it from working."""

import os
import time
from collections.abc import Iterator
from datetime import datetime
from textwrap import indent, shorten
from typing import Any

from dotenv import dotenv_values

from ..checkpoints.scheduler_marks import NOTHING_FIRES, timer_mark, would_fire
from ..checkpoints.schedules import Schedule
from ..computer.masking import model_keys
from ..settings import Settings
from ..tools.scheduling import terms
from ..web.notifications import address_problems


def overview(record: dict[str, Any]) -> str:
    waiting = f"next {record['next'][0]}" if record["next"] else "due now" if record["due"] else "no more runs"
    state = "paused" if record["paused"] else waiting
    last = f"; last run {record['firings'][0]['status']}" if record["firings"] else ""
    return f"{record['name']}: {record['when']}; {state}{last}\n  {shorten(record['goal'], 110, placeholder='…')}"


def details(schedule: Schedule, record: dict[str, Any]) -> Iterator[str]:
    yield f"{schedule.name}: {schedule.goal}"
    if schedule.paused:
        yield f"Paused. {schedule.paused}"
    yield from terms(schedule, time.time())
    if record["spent_this_month"]:
        yield f"Spent this month: {record['spent_this_month']:.2f} USD."
    for each in record["firings"]:
        started = schedule.timetable.time_in_words(datetime.fromisoformat(each["started"]).timestamp())
        ran = each["status"] != "skipped" or each["cost_usd"]
        thread = f", {each['cost_usd']:.4f} USD, thread {each['thread_id']}" if ran else ""
        yield f"\n{started}: {each['status']}{thread}"
        reason = "" if each["status"] in ("achieved", "answered") else each["reason"]
        for text in dict.fromkeys(filter(None, [each["note"], reason, each["answer"], *each["undelivered"]])):
            yield indent(text, "  ")


def warnings(settings: Settings) -> Iterator[str]:
    if not would_fire(settings.home):
        yield NOTHING_FIRES
    elif timer_mark(settings.home).exists():
        yield from unsaved_variables(settings)
    if not (settings.notify_to or settings.notify):
        yield "You will not be told of results or failures; `retinue config set notify_to ADDRESS` sets where."
    yield from address_problems(settings)


def unsaved_variables(settings: Settings, *secrets: str) -> Iterator[str]:
    """The system's timer starts with none of this shell's variables."""
    needed = {*model_keys(settings).values(), *settings.secrets, *secrets, "OPENAI_BASE_URL", "OPENAI_API_KEY"}
    needed |= {name for name in os.environ if name.startswith("RETINUE_")} - {"RETINUE_HOME"}
    if names := sorted(needed & os.environ.keys() - dotenv_values(settings.home / ".env").keys()):
        yield f"The timer does not see this shell's {', '.join(names)}; put what runs need in {settings.home / '.env'}."
