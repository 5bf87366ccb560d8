"""Standing goals, and messages to the user."""

import asyncio
import json
import time
from dataclasses import replace
from typing import Annotated, Any, Literal

from ...checkpoints import keys
from ...checkpoints.journal import Journal
from ...checkpoints.scheduler_marks import NOTHING_FIRES, would_fire
from ...checkpoints.schedules import Schedule, Schedules
from ...checkpoints.threads import Threads
from ...checkpoints.timetable import Timetable, read_timetable
from ...config.loading import load_settings
from ...errors import ToolError, UsageError
from ...settings import GIVEN, LOCAL_USER
from ...web.notifications import tell
from ..context import ToolContext
from ..scheduling import draft, terms
from ..tool import ToolResult, tool

_MOST_REPORTS = 10
_INHERITED = (
    "model",
    "verifier_model",
    "base_url",
    "project",
    "memory",
    "max_steps",
    "max_time",
    "notify",
    "notify_on",
    "caller",
)
_NO_ADDRESS = "The user has no address for messages (`retinue config set notify_to ADDRESS`)"


@tool(effect="repeatable")
async def schedule(
    context: ToolContext,
    name: str = "",
    goal: Annotated[str, "one run's work, complete in itself: a run sees only this and the last run's result"] = "",
    cron: Annotated[str | None, "such as 0 8 * * 1-5"] = None,
    every: Annotated[str | None, "such as 30m"] = None,
    at: Annotated[str | None, "once, such as 2030-01-31 09:00"] = None,
    zone: Annotated[str | None, "such as Europe/Berlin; by default the user's"] = None,
    monthly_budget: Annotated[float | None, "USD"] = None,
    action: Literal["add", "list", "remove"] = "add",
) -> str:
    """Run a goal later or again and again (daily, every morning, a reminder, cron), if the user approves.
    Adding under an existing name changes that schedule, and keeps what you leave out."""
    schedules = Schedules(context.database, context.user)
    if context.settings.caller and (action != "add" or await schedules.find(name)):
        raise ToolError("This goal came from another agent, so it can only propose a schedule under a new name.")
    try:
        if action == "list":
            return "\n".join([_listing(found := await schedules.all()), *(_caveats(context) if found else ())])
        if action == "remove":
            return await _remove(context, schedules, name)
        if context.confirm is None:
            raise ToolError("Outside a goal, use `retinue schedule add`.")
        old = await schedules.find(name)
        timetable = await _timetable(context, old, cron=cron, every=every, at=at, zone=zone)
        cap = old.monthly_budget if old and monthly_budget is None else monthly_budget
        chosen = await asyncio.to_thread(_inherited, context)
        new = await draft(schedules, name, goal or (old.goal if old else ""), timetable, context.settings, chosen, cap)
    except UsageError as error:
        raise ToolError(str(error)) from None
    if old:
        new = replace(new, settings=_widened(old.settings, new.settings))
    quoted = [f"> {line}" for line in new.goal.splitlines()]
    asked = f"The agent asks to {'change the' if old else 'add a'} schedule “{name}”, which runs without you."
    shown = "\n".join([asked, *terms(new, time.time()), "Each run's goal, in its own words:", *quoted])
    await context.confirm(shown, _exact_terms(new))
    if timetable.next_after(now := time.time()) is None:
        raise ToolError("The user approved it only after its time had passed, so it was not added.")
    await schedules.put(new, now)
    return "\n".join(
        [f"The user approved the schedule {name}, and it is stored.", *terms(new, now), *_caveats(context)]
    )


@tool(effect="repeatable")
async def notify_user(context: ToolContext, text: str) -> ToolResult:
    """Send the user a message now (mail, Slack, push notification, alert), at the addresses in their settings."""
    if not text.strip():
        raise ToolError("The argument `text` is empty.")
    if not context.settings.notify_to:
        raise ToolError(f"{_NO_ADDRESS}, so nothing was sent. Put it in your response.")
    journal, key = Journal(context.database, context.thread), keys.reports(goal=context.goal)
    if len(sent := {*(await journal.outcome(key) or ()), context.key}) > _MOST_REPORTS:
        raise ToolError(f"A goal may send {_MOST_REPORTS} messages, and this one has. Put the rest in your response.")
    await journal.finish(key, list(sent))
    firing = await Schedules(context.database, context.user).firing_of(context.thread)
    thread = await Threads(context.database).find(context.thread, context.user)
    title = f"Retinue: {firing.schedule if firing else thread.goal_title if thread else 'a message'}"
    occasion = f"report:{context.thread}:{context.key}"
    problems = await tell(
        context.database, context.settings, context.user, occasion, thread=context.thread, title=title, body=text
    )
    if problems:
        return ToolResult(
            "\n".join([*problems, "Do not send it again; say in your response that it failed."]), ok=False
        )
    return ToolResult("Sent.")


def _listing(schedules: list[Schedule]) -> str:
    parts = [
        "\n".join([each.name + f" (paused: {each.paused})" * bool(each.paused), *terms(each, time.time())])
        + f"\nGoal: {each.goal}"
        for each in schedules
    ]
    return "\n\n".join(parts) or "There are no schedules."


async def _remove(context: ToolContext, schedules: Schedules, name: str) -> str:
    """A run may end its own schedule, as when what it watched for has happened. That only pauses it, with a message."""
    own = await schedules.firing_of(context.thread)
    found = await schedules.get(name)
    if own and own.schedule == name and not own.followed_up:
        reason, key = f"Its own run ended it, in thread {context.thread}.", f"ended:{context.thread}"
        await schedules.pause(name, reason)
        title = f"Schedule {name} is paused"
        await tell(
            context.database, context.settings, context.user, key, thread=context.thread, title=title, body=reason
        )
        return f"The schedule {name} is paused, and fires no more. The user can resume or remove it."
    await context.supervisor.approve(f"Remove the schedule “{name}” ({found.timetable.in_words}) and its history.")
    await schedules.remove(name)
    return f"The schedule {name} is removed."


def _exact_terms(new: Schedule) -> str:
    """What an approval is bound to. The words shown will not do, as they name the next three times."""
    parts = [new.goal, new.timetable.model_dump(), str(new.monthly_budget), new.settings]
    return json.dumps(parts, sort_keys=True)


async def _timetable(context: ToolContext, old: Schedule | None, **given: str | None) -> Timetable:
    """Read once, so that what the user approves tomorrow is the time that they were shown today."""

    async def read() -> dict[str, Any]:
        if old and not any(given[name] for name in ("cron", "every", "at")):
            if not given["zone"]:
                return old.timetable.model_dump()
            given["cron"] = old.timetable.cron
        zone = given["zone"] or (old.timetable.zone if old else None)
        return (await asyncio.to_thread(lambda: read_timetable(time.time(), **given | {"zone": zone}))).model_dump()

    return Timetable(**await Journal(context.database, context.thread).once(keys.schedule(step=context.key), read))


def _inherited(context: ToolContext) -> dict[str, Any]:
    """The budget, and what this thread has set differently from the user's settings. Never `--yes` or a check."""
    settings = context.settings
    usual = load_settings(home=settings.home, workspace=settings.workspace) if context.user == LOCAL_USER else None
    own = {name: getattr(settings, name) for name in _INHERITED}
    differing = {name: value for name, value in own.items() if usual is None or value != getattr(usual, name)}
    return {"budget": settings.budget} | {name: v for name, v in differing.items() if not str(v).startswith(GIVEN)}


def _widened(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """A changed schedule keeps its own settings, and gains the paths, hosts and secrets that this thread has."""
    merged = dict(old)
    for name, value in new.items():
        if name in ("sandbox", "web"):
            merged[name] = _widened(old.get(name, {}), value)
        elif name in ("secrets", "readable", "writable", "allow_hosts"):
            merged[name] = list(dict.fromkeys([*old.get(name, ()), *value]))
    return merged


def _caveats(context: ToolContext) -> list[str]:
    caveats = [] if context.settings.notify_to else [f"{_NO_ADDRESS}; `retinue schedule show NAME` has the results."]
    if context.user == LOCAL_USER and not would_fire(context.settings.home):
        caveats.append(NOTHING_FIRES)
    return [f"Tell the user: {each}" for each in caveats]
