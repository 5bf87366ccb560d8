"""The `retinue` command. A command's module is imported only when it is used, which keeps `--help` quick."""

import importlib
import os
import sys

import click

from ..errors import RetinueError
from .importing import import_sqlite_utils

COMMANDS = {
    "run": "Work on a goal until it has a verdict.",
    "resume": "Go on with a paused or killed thread.",
    "verify": "Rule on work that someone else did, and change nothing.",
    "chat": "Work in a conversation. `retinue` alone opens it too.",
    "send": "Send a message to a running thread.",
    "stop": "Pause a running thread, or end a finished one's services.",
    "threads": "List, fork, export, delete and prune threads.",
    "show": "Show what a thread did, or follow it.",
    "diff": "Show what a thread changed in its workspace.",
    "undo": "Take back what a thread changed in its workspace.",
    "redo": "Bring back what an undo removed or overwrote.",
    "memory": "Search and edit long-term memory.",
    "knowledge": "Import and search documents.",
    "agents": "Show and edit the roster of hired agents.",
    "tools": "List, run, add and remove tools.",
    "schedule": "Run goals at set times, each with its own verdict and budget.",
    "cost": "Show what was spent.",
    "config": "Show and change settings, and trust folders.",
    "grants": "List and revoke what you have opened to the agent.",
    "doctor": "Check the model, the sandbox and the stored data.",
    "ui": "Open the web page.",
    "acp": "Serve an editor, over the Agent Client Protocol.",
    "mcp": "Serve another agent, over the Model Context Protocol.",
    "studio": "Serve the graph for LangGraph Studio.",
    "serve": "Serve a team, on PostgreSQL and Redis.",
    "eval": "Run a file of tasks with checks, and report the figures.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return importlib.import_module(f".{cmd_name}", __package__).command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="retinue")
def retinue() -> None:
    """An autonomous agent that stops when an independent verifier accepts the result.

    In a terminal, `retinue` alone opens the chat. It takes the flags of `retinue chat`, such as --last.
    """
    import_sqlite_utils()


def _opens_chat(arguments: list[str]) -> bool:
    """Whether this is `retinue` in a terminal with no command, and at most the chat's flags."""
    has_no_command = not arguments or (
        arguments[0][:1] == "-" and arguments[0] not in ("-h", "--help", "--version", "--")
    )
    return has_no_command and os.isatty(0) and os.isatty(1)


def main() -> None:
    arguments = sys.argv[1:]
    try:
        retinue(["chat", *arguments] if _opens_chat(arguments) else arguments, prog_name="retinue")
    except RetinueError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)
