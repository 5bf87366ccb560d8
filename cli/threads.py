"""`retinue threads`."""

import json
import shlex
import time
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import click

from .asynchronous import asynchronous
from .listing import json_flag, listing_group
from .store import chosen, complete_thread, open_threads
from .terminal_text import printable

if TYPE_CHECKING:
    from ..checkpoints.threads import Thread, Threads


command = listing_group("threads", "List, fork, export, delete and prune threads. With no subcommand, list them.")


@command.command("list")
@click.argument("words", default="")
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True)
@json_flag
@asynchronous
async def list_threads(words: str, limit: int, as_json: bool) -> None:
    """List the latest threads, or those whose name, goals and messages hold all of WORDS."""
    from ..settings import LOCAL_USER
    from ..threads.export import as_summary

    async with open_threads() as threads:
        rows = [
            await as_summary(threads, each) for each in await threads.recent(LOCAL_USER, limit=limit, containing=words)
        ]
    if as_json:
        click.echo(json.dumps(rows))
        return
    width = max((len(row["thread_id"]) for row in rows), default=0)
    for row in rows:
        when = datetime.fromisoformat(row["updated"]).astimezone().strftime("%Y-%m-%d %H:%M")
        title = row["goal_title"][:70] + (f" (fork of {row['forked_from']})" if row["forked_from"] else "")
        click.echo(f"{row['thread_id']:<{width}}  {row['status']:<10}  {when}  {printable(title)}")
    if not rows:
        click.echo("No thread matches." if words else 'No threads yet; start one with `retinue run "GOAL"`.', err=True)


@command.command()
@click.argument("thread", shell_complete=complete_thread)
@click.option("--step", type=int, help="Keep this many of the root agent's replies. Default: all but the last.")
@click.option("--name", metavar="ID", help="The new thread's name.")
@asynchronous
async def fork(thread: str, step: int | None, name: str | None) -> None:
    """Copy THREAD as it was at an earlier step, and print the copy's id. It shares the workspace as it is now."""
    from ..threads import lifecycle
    from ..threads.runner import check_thread_id, new_thread_id, open_thread

    check_thread_id(name := new_thread_id() if name is None else name)
    async with open_thread(thread, {}, resuming=True) as runner:
        await lifecycle.fork(runner.services, runner.graph, await runner.stored(), name, step)
    click.echo(f"Forked. Steer it with `retinue send`, and go on with: retinue resume {shlex.quote(name)}", err=True)
    click.echo(name)


@command.command()
@click.argument("thread", shell_complete=complete_thread)
@click.option("--format", "form", type=click.Choice(["markdown", "json"]), default="markdown", show_default=True)
@asynchronous
async def export(thread: str, form: str) -> None:
    """Print THREAD whole."""
    from ..threads.export import as_markdown, as_record

    async with open_threads() as threads:
        record = await as_record(threads, await chosen(threads, thread, False))
    click.echo(json.dumps(record, indent=2) if form == "json" else as_markdown(record))


@command.command()
@click.argument("names", nargs=-1, required=True, metavar="THREAD...")
@asynchronous
async def delete(names: Sequence[str]) -> None:
    """Delete threads and end their processes. Their workspaces and the record of their spend stay."""
    async with open_threads() as threads:
        await _delete(threads, [await chosen(threads, name, False) for name in names])


@command.command()
@click.option("--older-than", "days", type=click.FloatRange(0), default=30, show_default=True, metavar="DAYS")
@click.option("--dry-run", is_flag=True, help="Only list them.")
@asynchronous
async def prune(days: float, dry_run: bool) -> None:
    """Delete finished threads that have not been used for a time. Paused ones stay."""
    from ..settings import LOCAL_USER

    async with open_threads() as threads:
        old = await threads.recent(LOCAL_USER, limit=10**9, before=time.time() - days * 86400)
        finished = [thread for thread in old if thread.finished]
        if dry_run:
            click.echo("".join(f"{thread.id}\n" for thread in finished), nl=False)
        else:
            await _delete(threads, finished)


async def _delete(threads: "Threads", doomed: Sequence["Thread"]) -> None:
    from ..changes.kept import KEPT_DAYS
    from ..changes.tracking import collect_garbage
    from ..checkpoints.saver import Saver
    from ..checkpoints.sqlite import SqliteDatabase
    from ..config.loading import load_settings
    from ..graph.services import GraphServices
    from ..threads import lifecycle

    database, settings = threads.database, load_settings()
    assert isinstance(database, SqliteDatabase)
    services = GraphServices(settings, database=database)
    for thread in doomed:
        if kept := await lifecycle.delete(services, Saver(database), thread):
            note = f"The originals of the files that {thread.id} changed are kept for {KEPT_DAYS} days in {kept}"
            click.echo(printable(note), err=True)
    await collect_garbage(database)
    await database.shrink()
    click.echo(f"Deleted {len(doomed)} thread{'s' * (len(doomed) != 1)}.", err=True)
