"""`retinue redo`."""

import click

from .asynchronous import asynchronous
from .store import complete_thread
from .undo import dry_run_flag, json_flag, report


@click.command()
@click.argument("thread", shell_complete=complete_thread)
@click.argument("paths", nargs=-1)
@dry_run_flag
@click.option("--force", is_flag=True, help="Also overwrite files that were changed since the undo. They are kept too.")
@json_flag
@asynchronous
async def command(thread: str, paths: tuple[str, ...], dry_run: bool, force: bool, as_json: bool) -> None:
    """Reverse the last undo of THREAD, or only for PATHS. Given again, it reverses the undo before that.

    A file that you changed since the undo is left as it is, and then the exit code is 1.
    """
    from .tracked import changes_of, from_workspace

    async with changes_of(thread) as changes:
        wanted = from_workspace(paths, changes.settings.workspace)
        redone = await changes.redo(wanted, force=force, dry_run=dry_run)
    report(redone, "redo", thread, wanted, dry_run=dry_run, force=force, as_json=as_json)
