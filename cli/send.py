"""`retinue send`."""

import click

from ..errors import UsageError
from .asynchronous import asynchronous
from .store import chosen, complete_thread, open_threads


@click.command("send")
@click.argument("thread", shell_complete=complete_thread)
@click.argument("message")
@asynchronous
async def command(thread: str, message: str) -> None:
    """Send MESSAGE to a running or paused THREAD. Each working agent reads it at its next step."""
    from ..config.loading import load_settings
    from ..threads.actions import send_message

    async with open_threads() as threads:
        found = await chosen(threads, thread, False)
        if found.finished:
            raise UsageError(f"Thread {thread!r} has ended; give it a follow-up with `retinue run --thread`.")
        settings = load_settings(secrets=found.settings.get("secrets"), workspace=found.settings["workspace"])
        await send_message(threads, thread, message, settings)
        running = await threads.running(thread)
    click.echo("Sent." if running else "Sent. The thread is paused, and will read it when it is resumed.", err=True)
