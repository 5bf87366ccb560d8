"""`retinue stop`."""

import shlex

import click

from .asynchronous import asynchronous
from .store import chosen, complete_thread, open_threads
from .terminal_text import printable

_PATIENCE_SECONDS = 60


@click.command("stop")
@click.argument("thread", required=False, shell_complete=complete_thread)
@click.option("--last", is_flag=True, help="Stop the thread that was used last.")
@click.option("--kill", is_flag=True, help="Also end its commands and services, which otherwise run on.")
@click.option("--give-up", "for_good", is_flag=True, help="End its goal as failed, with its commands. Files stay.")
@asynchronous
async def command(thread: str | None, last: bool, kill: bool, for_good: bool) -> None:
    """Pause a running THREAD, give up its goal, or end the services that a finished one left.

    After a pause, `resume` goes on and rejoins its commands.
    """
    from ..config.loading import load_settings
    from ..threads.giving_up import give_up
    from ..threads.stopping import end_services, stop
    from .rendering import service_lines

    ended = []
    async with open_threads() as threads:
        found = await chosen(threads, thread, last)
        was_running = await threads.running(found.id)
        stopped = await stop(threads, found.id, _PATIENCE_SECONDS)
        if for_good:
            await give_up(threads, found, load_settings(workspace=found.settings["workspace"]))
        elif kill or (found.finished and not was_running):
            ended = await end_services(
                threads, await threads.get(found.id, found.owner), load_settings(workspace=found.settings["workspace"])
            )
    for line in service_lines(ended, found.id):
        click.echo(printable(line), err=True)
    if for_good:
        click.echo("Given up. Its files stay as they are; `retinue undo` takes its changes back.", err=True)
    elif not stopped:
        click.echo("It will pause as soon as the call that is under way has ended.", err=True)
    elif was_running:
        click.echo(f"Paused. Go on with: retinue resume {shlex.quote(found.id)}", err=True)
    elif not ended:
        click.echo("Its commands and services were ended." if kill else "It was not running.", err=True)
