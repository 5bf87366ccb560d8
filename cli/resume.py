"""`retinue resume`."""

import sys
from typing import Any

import click

from ..errors import UsageError
from .importing import lean_imports
from .options import OutputFlags, output_flags, settings_flags
from .store import complete_thread


@click.command("resume")
@click.argument("thread", required=False, shell_complete=complete_thread)
@click.option("--last", is_flag=True, help="Resume the thread that was used last.")
@click.option(
    "--answer",
    "answers",
    multiple=True,
    metavar="ID=TEXT",
    help="Answer a question. For an approval: yes, no, or a reason to refuse. ID= is optional for a lone question.",
)
@click.option(
    "--approve", multiple=True, metavar="ID[=thread|always]", help="Approve a call, a plan or a request for access."
)
@click.option("--reject", multiple=True, metavar="ID[=REASON]", help="Refuse a call or a plan.")
@click.option("--edit", multiple=True, metavar="ID=JSON", help="Approve a call with other arguments.")
@click.option("--killed-at", type=float, hidden=True)  # these two are for the watchdog of a detached run
@click.option("--give-up", is_flag=True, hidden=True)
@settings_flags
@output_flags
def command(
    thread: str | None,
    last: bool,
    killed_at: float | None,
    give_up: bool,
    settings: dict[str, Any],
    output: OutputFlags,
    **replies: tuple[str, ...],
) -> None:
    """Go on with a paused or killed THREAD. It keeps its own settings; a flag overrides one."""
    if (thread is None) != last:
        raise UsageError("Name one thread, or give --last.")
    with lean_imports():
        from .session import restart_thread, resume_thread

    if thread is not None and killed_at is not None:
        return restart_thread(thread, settings, killed_at, give_up=give_up)
    sys.exit(resume_thread(thread, settings, replies, output))
