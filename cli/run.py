"""`retinue run`."""

import sys
from typing import Any, BinaryIO

import click

from ..errors import UsageError
from .importing import lean_imports
from .options import OutputFlags, output_flags, settings_flags

_MAX_GOAL_BYTES = 4_000_001  # more than the longest goal can have


@click.command("run")
@click.argument("goal", required=False)
@click.option("--file", "-f", type=click.File("rb"), help="Read the goal from a file.")
@click.option("--thread", metavar="ID", help="Name the thread. On an existing one, the goal is a follow-up.")
@settings_flags
@output_flags
def command(
    goal: str | None, file: BinaryIO | None, thread: str | None, settings: dict[str, Any], output: OutputFlags
) -> None:
    """Work on GOAL until it has a verdict. A GOAL of - is read from standard input.

    \b
    Exit status: 0 achieved or answered, 1 failed, 2 wrong usage or settings, 3 unverified, 4 paused.
    """
    text = read_goal(goal, file)
    with lean_imports():
        from .session import run_goal

    sys.exit(run_goal(text, thread, settings, output))


def read_goal(goal: str | None, file: BinaryIO | None) -> str:
    """The goal from the argument, the file or standard input."""
    if (goal is None) == (file is None):
        raise UsageError('Give one goal: "GOAL", or `--file FILE`.')
    text = _read(file or sys.stdin.buffer) if file or goal == "-" else str(goal)
    if not text.strip():
        raise UsageError("The goal is empty; say what you want done.")
    return text


def _read(source: BinaryIO) -> str:
    from ..decoding import decode

    return decode(source.read(_MAX_GOAL_BYTES)).text.replace("\r\n", "\n")
