"""`retinue chat`."""

import os
import sys
from typing import Any

import click

from ..errors import UsageError
from .importing import lean_imports
from .options import settings_flags
from .store import complete_thread


@click.command("chat")
@click.option(
    "--thread", metavar="ID", shell_complete=complete_thread, help="Name the thread, or go on with an existing one."
)
@click.option("--last", is_flag=True, help="Go on with the thread that was used last in this folder.")
@click.option("--pick", is_flag=True, help="Choose one of this folder's threads from a list.")
@settings_flags
def command(thread: str | None, last: bool, pick: bool, settings: dict[str, Any]) -> None:
    """Give goals one after another, in one thread whose terminals stay open. /help lists its commands and keys.

    With piped input, each line is a goal.
    """
    if (thread is not None) + last + pick > 1:
        raise UsageError("Give only one of --thread, --last and --pick.")
    if sys.stdin.isatty() and sys.stdout.isatty() and os.environ.get("TERM") not in ("dumb", "unknown"):
        import asyncio

        from .interactive.start import open_chat

        return asyncio.run(open_chat(thread, settings, last=last, pick=pick))
    if pick:
        raise UsageError("--pick needs a terminal; give --thread or --last.")
    with lean_imports():
        from .session import converse

    return converse(thread, settings, last=last)
