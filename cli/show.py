"""`retinue show`."""

import json
import shlex
import sys

import click

from .asynchronous import asynchronous
from .store import chosen, complete_thread, open_threads
from .terminal_text import printable

_POLL_SECONDS = 0.2


@click.command("show")
@click.argument("thread", required=False, shell_complete=complete_thread)
@click.option("--last", is_flag=True, help="Show the thread that was used last.")
@click.option("--follow", "-f", is_flag=True, help="Keep watching until it ends or pauses, and exit with its status.")
@click.option("--full", is_flag=True, help="Do not shorten long output.")
@click.option("--json", "as_json", is_flag=True, help="Print the thread and its events as one JSON line.")
@asynchronous
async def command(thread: str | None, last: bool, follow: bool, full: bool, as_json: bool) -> None:
    """Show what THREAD did."""
    import asyncio

    from ..checkpoints.event_log import EventLog
    from ..config.loading import locate_home
    from ..threads.export import as_record
    from ..threads.watchdog import is_watched
    from .outcome import print_result
    from .progress import ProgressDisplay

    async with open_threads() as threads:
        found = await chosen(threads, thread, last)
        log, seen = EventLog(threads.database, found.id), 0
        progress = ProgressDisplay(found.id, quiet=as_json, full=full, file=sys.stdout)
        try:
            while True:
                # Asked first, so that its last events are not missed.
                watched = follow and is_watched(locate_home(), found.id)
                running = await threads.running(found.id)
                for event in await log.after(seen):
                    progress(event)
                    seen = event.number
                restarting = watched and not running and (await threads.get(found.id, found.owner)).result is None
                if not (follow and (running or restarting)):
                    break
                progress.show_under_way(await log.live())
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            progress.close()

        found = await threads.get(found.id, found.owner)
        if as_json:
            click.echo(json.dumps(await as_record(threads, found)))
        elif found.result:
            for pending in (each for each in found.result.pending if each.answerable):
                progress.show_question(pending)
            print_result(found.result, progress, as_json=False)
        else:
            progress.show_unfinished()
            for part in await log.live() if running else ():
                if part.kind == "output":
                    progress.write([(f"  {line}", "dim") for line in printable(part.data["text"]).splitlines()[-10:]])
            progress.say("Running." if running else f"Not running. Go on with: retinue resume {shlex.quote(found.id)}")
    if follow:
        sys.exit(found.result.exit_code if found.result else 4)
