"""`retinue undo`."""

import json
import shlex
import sys
from typing import TYPE_CHECKING, NoReturn

import click

from .asynchronous import asynchronous
from .store import complete_thread
from .terminal_text import printable

if TYPE_CHECKING:
    from ..changes.undoing import Undone

goal_option = click.option("--goal", type=int, metavar="N", help="Only the thread's Nth goal; -1 is its last.")
dry_run_flag = click.option("--dry-run", is_flag=True, help="List what would happen, and change nothing.")
json_flag = click.option("--json", "as_json", is_flag=True, help="Report as JSON.")


@click.command()
@click.argument("thread", shell_complete=complete_thread)
@click.argument("paths", nargs=-1)
@goal_option
@dry_run_flag
@click.option("--force", is_flag=True, help="Also take back files that were changed since. They are kept too.")
@json_flag
@asynchronous
async def command(
    thread: str, paths: tuple[str, ...], goal: int | None, dry_run: bool, force: bool, as_json: bool
) -> None:
    """Restore the files that THREAD edited or deleted, and remove those that it made.

    PATHS, given from the workspace, narrow it to those files and folders. The thread's commands are ended first.
    All that is removed or overwritten is kept for 30 days, and `retinue redo` brings it back.

    A file that you changed since is left as it is, and then the exit code is 1.
    """
    from .tracked import changes_of, from_workspace

    async with changes_of(thread) as changes:
        wanted = from_workspace(paths, changes.settings.workspace)
        undone = await changes.undo(await changes.goal_numbered(goal), wanted, force=force, dry_run=dry_run)
    report(undone, "undo", thread, wanted, dry_run=dry_run, force=force, as_json=as_json)


def report(
    undone: "Undone", verb: str, thread: str, paths: list[str] | None, *, dry_run: bool, force: bool, as_json: bool
) -> NoReturn:
    if as_json:
        click.echo(json.dumps(vars(undone)))
        sys.exit(1 if undone.refused else 0)
    done, notes = describe(undone, verb, paths, f"retinue redo {shlex.quote(thread)}", dry_run=dry_run, force=force)
    for line in done:
        click.echo(printable(line))
    for note in notes:
        click.echo(printable(note), err=True)
    sys.exit(1 if undone.refused else 0)


def describe(
    undone: "Undone", verb: str, paths: list[str] | None, redo: str, *, dry_run: bool, force: bool
) -> tuple[list[str], list[str]]:
    """A line for each file, and notes on the rest. `redo` is the command that reverses an undo."""
    from ..changes.planning import is_chosen
    from ..changes.reverting import NO_COPY

    restored, removed = ("would restore", "would remove ") if dry_run else ("restored", "removed ")
    done = [f"{restored}  {path}" for path in undone.restored] + [f"{removed}  {path}" for path in undone.removed]
    notes = [
        f"{'Would refuse' if dry_run else 'Refused'} to {verb} {path}: {why}." for path, why in undone.refused.items()
    ]
    notes += [f"Undo does not cover {path}: {why}." for path, why in undone.not_covered.items()]
    notes += [f"Left {path}, which you changed while the thread worked." for path in undone.yours]
    named = [*undone.restored, *undone.removed, *undone.refused, *undone.yours]
    notes += [
        f"Found nothing to {verb} at {path}. Check the path, which is given from the workspace."
        for path in paths or ()
        if not any(is_chosen(each, [path]) for each in named)
    ]
    if not force and any(why != NO_COPY for why in undone.refused.values()):
        notes.append(f"`--force` {verb}es all of which there is a copy, and keeps what it overwrites.")
    if undone.kept_in:
        notes.append(f"What was removed or overwritten is kept for {undone.kept_days} days in {undone.kept_in}")
    if done and verb == "undo" and not dry_run:
        notes.append(f"To reverse this: {redo}")
    return done if done or undone.refused else [f"Nothing to {verb}."], notes
