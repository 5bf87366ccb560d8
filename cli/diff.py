"""`retinue diff`."""

import json
import sys

import click

from .asynchronous import asynchronous
from .store import complete_thread
from .terminal_text import printable
from .undo import goal_option

_COLOURS = {"+": "green", "-": "red", "@": "cyan", "d": "yellow"}


@click.command()
@click.argument("thread", required=False, shell_complete=complete_thread)
@click.argument("paths", nargs=-1)
@goal_option
@click.option("--names", is_flag=True, help="List the changed files without their contents.")
@click.option("--json", "as_json", is_flag=True, help="List the changed files as JSON.")
@asynchronous
async def command(thread: str | None, paths: tuple[str, ...], goal: int | None, names: bool, as_json: bool) -> None:
    """Show what THREAD changed in its workspace, by any tool or command.

    THREAD is the last one by default. PATHS, given from the workspace, narrow it to those files and folders.
    """
    from ..changes.planning import is_chosen
    from .tracked import changes_of, from_workspace

    async with changes_of(thread) as changes:
        wanted = from_workspace(paths, changes.settings.workspace)
        goal_id = await changes.goal_numbered(goal)
        not_covered = await changes.not_covered(goal_id)
        if names or as_json:
            changed = [each for each in await changes.changed(goal_id, everything=True) if is_chosen(each.path, wanted)]
            text = "".join(f"{change.kind:<8}  {change.path}\n" for change in changed)
            text = json.dumps([vars(change) for change in changed]) + "\n" if as_json else text
        else:
            text = await changes.diff(goal_id, wanted, everything=True)
    if not text:
        click.echo("No changes.", err=True)
    elif sys.stdout.isatty():
        for line in text.removesuffix("\n").split("\n"):
            click.secho(printable(line), fg=None if names else _COLOURS.get(line[:1]))
    else:
        click.echo(text.encode(), nl=False)
    for path, reason in not_covered.items():
        if is_chosen(path, wanted):
            click.echo(printable(f"Undo does not cover {path}: {reason}."), err=True)
