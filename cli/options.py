"""The flags that `run`, `resume` and `chat` share, and how they become settings."""

import functools
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import click

from ..errors import UsageError

Command = Callable[..., Any]
_MAX_SCHEMA_BYTES = 100_000
_FOLDER = click.Path(path_type=Path)

_SETTINGS = [
    click.option("--workspace", type=_FOLDER, metavar="DIR", help="The folder to work in. Default: the current one."),
    click.option("--check", "checks", multiple=True, metavar="CMD", help="A command that must succeed. Repeatable."),
    click.option("--verify", type=click.Choice(["full", "checks"]), help="`checks` runs only the --check commands."),
    click.option("--allow-test-edits", is_flag=True, default=None, help="Let checks pass by way of changed tests."),
    click.option("--output-schema", type=click.File("rb"), help="A JSON schema that the answer must fit."),
    click.option("--model", metavar="NAME", help="A model's name, a Hugging Face name or a GGUF file."),
    click.option("--max-steps", type=int, metavar="N", help="Model calls for the goal, over all agents. Default: 200."),
    click.option("--max-time", type=float, metavar="S", help="Seconds of work for the goal."),
    click.option("--budget", metavar="USD", help="Money for the goal, over all agents. Default: 5."),
    click.option("--context-window", type=int, metavar="N", help="The model's window, in tokens."),
    click.option("--persona", metavar="NAME", help="Fix one persona. Default: the model chooses."),
    click.option("--project", metavar="NAME", help="Keep this work's memories apart under a name."),
    click.option("--memory/--no-memory", default=None, help="Recall and write long-term memory. Default: on."),
    click.option("--plan", is_flag=True, default=None, help="Change nothing until you approve the plan."),
    click.option("--yes", "-y", is_flag=True, default=None, help="Approve whatever would be asked."),
    click.option("--keep-running", is_flag=True, default=None, help="Leave its services running when the goal ends."),
    click.option(
        "--secret", "secrets", multiple=True, metavar="NAME", help="A variable that commands may use, masked."
    ),
    click.option("--grant", multiple=True, type=_FOLDER, metavar="DIR", help="Another folder that code may write."),
    click.option("--network/--no-network", default=None, help="Whether code can reach the network. Default: on."),
    click.option("--notify", metavar="CMD", help="Your command, run with the result when it ends or needs you."),
    click.option(
        "--notify-on",
        type=click.Choice(["end", "problem", "report"]),
        help="What is sent to your `notify_to` addresses. Default: problems, and the agent's reports.",
    ),
    click.option("--set", "others", multiple=True, metavar="KEY=VALUE", help="Any other setting, for this thread."),
]


def settings_flags(command: Command, flags: Sequence[Command] = _SETTINGS) -> Command:
    """Add the flags, and pass them to the command as one `settings` dictionary of those that were given."""
    names = [str(each.name) for each in _with_flags(click.Command(None), flags).params]

    @functools.wraps(command)
    def collect(*, network: bool | None, others: tuple[str, ...], grant: tuple[Path, ...] = (), **values: Any) -> Any:
        settings: dict[str, Any] = {}
        for assignment in others:
            _assign(settings, assignment)
        for name in names:
            if (value := values.pop(name, None)) not in (None, ()):
                settings[name] = list(value) if isinstance(value, tuple) else value
        if "output_schema" in settings:
            settings["output_schema"] = _read_schema(settings["output_schema"])
        if grant:
            _table(settings, "sandbox")["writable"] = [str(folder.expanduser().resolve()) for folder in grant]
        if network is not None:
            _table(settings, "sandbox")["network"] = network
        if any(not check.strip() for check in settings.get("checks", ())):
            raise UsageError("A --check is empty, and so would always pass; give a command.")
        return command(settings=settings, **values)

    return _with_flags(collect, flags)


def some_settings_flags(*names: str) -> Callable[[Command], Command]:
    """As `settings_flags`, with only the flags for these settings."""
    flags = [flag for flag in _SETTINGS if _with_flags(click.Command(None), [flag]).params[0].name in names]
    return lambda command: settings_flags(command, flags)


def _with_flags(command: Any, flags: Sequence[Command]) -> Any:
    return functools.reduce(lambda wrapped, option: option(wrapped), reversed(flags), command)


@dataclass(frozen=True)
class OutputFlags:
    detach: bool
    quiet: bool
    as_json: bool


def output_flags(command: Command) -> Command:
    @click.option("--detach", is_flag=True, help="Run in the background, and print the thread's id.")
    @click.option("--quiet", "-q", is_flag=True, help="Show no progress.")
    @click.option("--json", "as_json", is_flag=True, help="End standard output with the result as one JSON line.")
    @functools.wraps(command)
    def collect(*, detach: bool, quiet: bool, as_json: bool, **values: Any) -> Any:
        return command(output=OutputFlags(detach, quiet, as_json), **values)

    return collect


def _read_schema(file: BinaryIO) -> dict[str, Any]:
    try:
        schema = json.loads(file.read(_MAX_SCHEMA_BYTES))
    except ValueError as error:
        raise UsageError(f"{file.name} is not JSON of at most {_MAX_SCHEMA_BYTES:,} bytes: {error}.") from None
    if not isinstance(schema, dict):
        raise UsageError(f"{file.name} must hold a JSON schema, which is an object.")
    return schema


def _assign(settings: dict[str, Any], assignment: str) -> None:
    """Reads a key and a value as `config set` does."""
    from ..config.editing import known_key
    from ..config.values import typed

    name, equals, text = assignment.partition("=")
    if not equals:
        raise UsageError(f"--set takes KEY=VALUE, such as retry_time=60, and not {assignment!r}.")
    *tables, last = key = known_key(name)
    functools.reduce(_table, tables, settings)[last] = typed(text, key) if text.strip() else text


def _table(settings: dict[str, Any], name: str) -> dict[str, Any]:
    if not isinstance(table := settings.setdefault(name, {}), dict):
        raise UsageError(f"`{name}` cannot be both a value and a table; set its keys with --set {name}.KEY=VALUE.")
    return table
