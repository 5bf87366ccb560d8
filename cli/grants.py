"""`retinue grants`: the paths, secrets, hosts and tools that you have opened to the agent."""

import asyncio
import json
import os
from pathlib import Path

import click

from ..errors import UsageError
from .asynchronous import asynchronous
from .listing import json_flag, listing_group
from .store import open_threads
from .terminal_text import printable

command = listing_group("grants", "List and revoke what you have opened to the agent.")


@command.command("list")
@json_flag
@asynchronous
async def list_(as_json: bool) -> None:
    """List the grants that still hold, each with its project."""
    from ..checkpoints.grants import Grants
    from ..settings import LOCAL_USER

    async with open_threads() as threads:
        grants = await Grants(threads.database, LOCAL_USER).all()
    if as_json:
        names = ("kind", "target", "scope", "project", "thread")
        return click.echo(json.dumps([{name: getattr(each, name) for name in names} for each in grants]))
    for each in grants:
        scope = {
            "once": f"for the goal of thread {each.thread}",
            "thread": f"for thread {each.thread}",
            "project": "always",
        }
        click.echo(printable(f"{each.kind} {each.target}, {scope[each.scope]} in {each.project}"))
    return None if grants else click.echo("Nothing is granted.")


@command.command()
@click.argument("target")
@click.option("--project", type=click.Path(path_type=Path), metavar="DIR", help="Default: the current folder's.")
@asynchronous
async def revoke(target: str, project: Path | None) -> None:
    """Close TARGET again in a project, from each thread's next run on."""
    from ..checkpoints.grants import Grants
    from ..computer.access import project_of
    from ..config.loading import load_settings
    from ..settings import LOCAL_USER

    folder = project_of(load_settings(workspace=project or Path.cwd()))
    real = await asyncio.to_thread(os.path.realpath, target)
    async with open_threads() as threads:
        grants = Grants(threads.database, LOCAL_USER)
        if not (await grants.revoke(target, folder) or await grants.revoke(real, folder)):
            raise UsageError(f"{target} is not granted in {folder}; `retinue grants` lists what is.")
    click.echo(f"{target} is closed again in {folder}.")
