"""`retinue schedule`: goals that run at set times."""

import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from ..errors import UsageError
from .asynchronous import asynchronous
from .listing import json_flag, listing_group
from .options import settings_flags
from .run import read_goal
from .store import open_threads
from .terminal_text import printable, warn

if TYPE_CHECKING:
    from ..checkpoints.database import Database
    from ..checkpoints.schedules import Schedules
    from ..threads.scheduler import Scheduler

command = listing_group("schedule", "Run goals at set times, each with its own verdict and budget.")

_TIMER_KIND = click.option(
    "--with", "kind", type=click.Choice(["systemd", "launchd", "cron"]), help="Default: the first that works here."
)


@command.command()
@click.argument("name")
@click.argument("goal", required=False)
@click.option("--file", "-f", type=click.File("rb"), help="Read the goal from a file.")
@click.option("--cron", metavar="LINE", help='A cron line, such as "0 8 * * 1-5".')
@click.option("--every", metavar="INTERVAL", help="An interval, such as 30m, 6h or 2d.")
@click.option("--at", metavar="TIME", help='One time, such as "2030-01-31 09:00".')
@click.option("--zone", metavar="NAME", help="The time zone, such as Europe/Berlin. Default: this machine's.")
@click.option("--monthly-budget", metavar="USD", help="Money for all its runs in a month. Default: 20.")
@click.option("--replace", is_flag=True, help="Replace the schedule of that name, and keep its history.")
@settings_flags
@json_flag
@asynchronous
async def add(
    name: str,
    goal: str | None,
    file: BinaryIO | None,
    monthly_budget: str | None,
    replace: bool,
    settings: dict[str, Any],
    as_json: bool,
    **times: str | None,
) -> None:
    """Run GOAL at set times, and print the next three. The flags of `run` apply to each run."""
    from ..checkpoints.timetable import read_timetable
    from ..threads.background import not_passed_on
    from ..threads.runner import new_thread_id, open_thread
    from ..tools.scheduling import draft
    from .schedule_display import warnings

    goal, timetable = read_goal(goal, file), read_timetable(now := time.time(), **times)
    async with open_thread(new_thread_id(), settings, resuming=False) as runner, _open() as schedules:
        await runner.services.check(runner.settings)
        schedule = await draft(schedules, name, goal, timetable, runner.settings, settings, monthly_budget)
        if lost := not_passed_on(runner.settings, settings) or sorted(settings.keys() - schedule.settings.keys()):
            raise UsageError(f"A schedule cannot keep `{lost[0]}`; set it with `retinue config set`.")
        if not replace and await schedules.find(name):
            raise UsageError(f"There is already a schedule {name!r}; give --replace, or choose another name.")
        await schedules.put(schedule, now)
        await _show(schedules, name, 0, as_json)
    for warning in warnings(runner.settings):
        warn(warning)


@command.command("list")
@json_flag
@asynchronous
async def list_(as_json: bool) -> None:
    """List the schedules, each with its next time and its last verdict."""
    from ..tools.scheduling import standing
    from .schedule_display import overview

    async with _open() as schedules:
        found = [await standing(schedules, each, 1) for each in await schedules.all()]
    none = 'There are no schedules; make one with `retinue schedule add NAME "GOAL" --every 1h`.'
    click.echo(json.dumps(found) if as_json else printable("\n".join(map(overview, found))) or none)


@command.command()
@click.argument("name")
@click.option("--limit", type=click.IntRange(0, 10_000), default=10, show_default=True, help="How many runs to show.")
@json_flag
@asynchronous
async def show(name: str, limit: int, as_json: bool) -> None:
    """Show a schedule, with the verdict, cost and answer of its latest runs."""
    async with _open() as schedules:
        await _show(schedules, name, limit, as_json)


@command.command()
@click.argument("name")
@click.option("--detach", is_flag=True, help="Print the thread's id, and do not wait.")
@json_flag
@click.pass_context
def run(context: click.Context, name: str, detach: bool, as_json: bool) -> None:
    """Run a schedule now, and exit as `retinue run` does. Ctrl-C leaves it running."""
    from ..settings import LOCAL_USER
    from .show import command as show_thread

    @asynchronous
    async def fire() -> str:
        async with open_threads() as threads:
            return (await _scheduler(threads.database).fire_now(LOCAL_USER, name)).thread_id

    thread = fire()
    if detach:
        click.echo(json.dumps({"thread_id": thread, "status": "running"}) if as_json else thread)
    else:
        context.invoke(show_thread, thread=thread, follow=True, as_json=as_json)


@command.command()
@click.argument("name")
@json_flag
@asynchronous
async def pause(name: str, as_json: bool) -> None:
    """Start no more runs until `resume`. One that is under way goes on."""
    async with _open() as schedules:
        await schedules.pause(name)
        await _show(schedules, name, 0, as_json)


@command.command()
@click.argument("name")
@json_flag
@asynchronous
async def resume(name: str, as_json: bool) -> None:
    """Go on from the schedule's next time."""
    async with _open() as schedules:
        await schedules.resume(await schedules.get(name), time.time())
        await _show(schedules, name, 0, as_json)


@command.command()
@click.argument("name")
@json_flag
@asynchronous
async def remove(name: str, as_json: bool) -> None:
    """Remove a schedule and its history. Its threads stay, and one that is under way goes on."""
    async with _open() as schedules:
        await schedules.remove((await schedules.get(name)).name)
    click.echo(json.dumps({"name": name, "removed": True}) if as_json else f"Removed {name}.")


@command.command()
@click.option("--once", is_flag=True, help="Start what is due, and exit. The system's timer runs this.")
@asynchronous
async def serve(once: bool) -> None:
    """Fire schedules until stopped. Runs that are under way go on after it."""
    from ..checkpoints.scheduler_marks import serving, timer_mark
    from ..config.loading import locate_home

    async with open_threads() as threads:
        if once:
            await _scheduler(threads.database).look()
            return timer_mark(locate_home()).touch()
        with serving(locate_home()):
            click.echo("Firing schedules. Press Ctrl-C to stop; runs that are under way go on.", err=True)
            return await _scheduler(threads.database).serve()


@command.command()
@_TIMER_KIND
@asynchronous
async def install(kind: str | None) -> None:
    """Have the system's own timer fire schedules, so that nothing needs to stay open."""
    from ..checkpoints.scheduler_marks import timer_mark
    from ..config.loading import load_settings
    from ..threads.system_timer import system_timer
    from .schedule_display import unsaved_variables

    settings = load_settings()
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    click.echo(f"Schedules are now looked at every minute, by {system_timer(settings.home, kind).install()}.")
    timer_mark(settings.home).touch()
    async with _open() as schedules:
        secrets = [name for each in await schedules.all() for name in each.settings.get("secrets", ())]
    for warning in unsaved_variables(settings, *secrets):
        warn(warning)


@command.command()
@_TIMER_KIND
def uninstall(kind: str | None) -> None:
    """Remove the system's timer. The schedules stay."""
    from ..checkpoints.scheduler_marks import timer_mark
    from ..config.loading import locate_home
    from ..threads.system_timer import system_timer

    system_timer(locate_home(), kind).uninstall()
    timer_mark(locate_home()).unlink(missing_ok=True)
    click.echo("The timer is removed.")


@asynccontextmanager
async def _open() -> AsyncIterator["Schedules"]:
    from ..checkpoints.schedules import Schedules
    from ..settings import LOCAL_USER

    async with open_threads() as threads:
        yield Schedules(threads.database, LOCAL_USER)


def _scheduler(database: "Database") -> "Scheduler":
    from ..config.loading import locate_home
    from ..threads.launcher import LocalLauncher
    from ..threads.scheduler import Scheduler

    def say(text: str) -> None:
        click.echo(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {printable(text)}", err=True)

    return Scheduler(database, LocalLauncher(locate_home(), database), say)


async def _show(schedules: "Schedules", name: str, firings: int, as_json: bool) -> None:
    from ..tools.scheduling import standing
    from .schedule_display import details

    schedule = await schedules.get(name)
    record = await standing(schedules, schedule, firings)
    click.echo(json.dumps(record) if as_json else printable("\n".join(details(schedule, record))))
