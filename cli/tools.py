"""`retinue tools`: the library, as its user sees it."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import ToolError, UsageError
from .asynchronous import asynchronous
from .listing import json_flag, listing_group
from .terminal_text import printable

if TYPE_CHECKING:
    from .tool_library import Library

_workspace = click.option(
    "--workspace", type=click.Path(exists=True, file_okay=False, path_type=Path), help="By default the current folder."
)


command = listing_group("tools", "List, run, add and remove tools.")


@command.command("list")
@_workspace
@json_flag
@asynchronous
async def list_(workspace: Path | None, as_json: bool) -> None:
    """List every tool, instrument and skill. Broken files are named on standard error."""
    async with _open(workspace) as library:
        _table(await library.listing(), as_json)
        for problem in await library.problems():
            _say(f"Not loaded: {problem}", err=True)


@command.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1, 1000), default=5, show_default=True, help="The most tools to show.")
@_workspace
@json_flag
@asynchronous
async def search(query: tuple[str, ...], limit: int, workspace: Path | None, as_json: bool) -> None:
    """Find tools as the agent does: by meaning, by words, or by a name that may be misspelt."""
    async with _open(workspace) as library:
        found = await library.search(" ".join(query), limit)
    if as_json:
        return _print_json(found)
    return _say("\n".join(entry["summary"] for entry in found) or "No tool matches.")


@command.command()
@click.argument("name")
@click.option("--version", type=click.IntRange(1), help="A made tool's version. By default the one in use.")
@_workspace
@json_flag
@asynchronous
async def show(name: str, version: int | None, workspace: Path | None, as_json: bool) -> None:
    """Show a tool's arguments, source, versions, uses and failures."""
    async with _open(workspace) as library:
        entry = await library.details(name, version)
    if as_json:
        return _print_json(entry)
    lines = [entry["summary"], ""]
    lines += [
        f"{key}: {entry[key]}" for key in ("source", "format", "path", "uses", "failures") if entry.get(key) is not None
    ]
    for each in entry.get("versions", ()):
        mark = ", in use" if each["in_use"] else ""
        lines.append(
            f"version {each['version']}: made {each['made']}, {each['uses']} uses, {each['failures']} failures{mark}"
        )
    return _say("\n".join([*lines, "", entry.get("code", "")]).rstrip())


@command.command(context_settings={"ignore_unknown_options": True})
@click.argument("name")
@click.argument("arguments", nargs=-1)
@click.option("--yes", is_flag=True, default=None, help="Approve whatever the tool would ask.")
@_workspace
@json_flag
@asynchronous
async def run(name: str, arguments: tuple[str, ...], yes: bool | None, workspace: Path | None, as_json: bool) -> None:
    """Call a tool, with no model. It exits with 1 if the tool fails.

    ARGUMENTS are NAME=VALUE pairs, or --NAME VALUE, or one JSON object, or - to read that from standard input.
    """
    from .tool_call import call, read_arguments

    given = read_arguments(arguments)
    async with _open(workspace, yes=yes) as library:
        result = await call(library, name, given, on_notice=lambda text: _say(text, err=True))
    if as_json:
        _print_json({"ok": result.ok, "text": result.text})
    else:
        _say(result.text, err=not result.ok)
    if not result.ok:
        raise SystemExit(1)


@command.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, readable=False, path_type=Path))
@json_flag
@asynchronous
async def add(paths: tuple[Path, ...], as_json: bool) -> None:
    """Install tools for yourself, with their packages. One of the same name is replaced.

    \b
    Each path is one of these, or a folder of them:
      a Python file      Retinue, LangChain, Agent Zero or HASHIRU tools
      a JSON file        an evo.ninja script, or `mcpServers`
      a folder           an instrument, or a skill with its SKILL.md
    """
    async with _open(None) as library:
        added, problems = await library.add(paths)
    if as_json:
        _print_json(added)
    elif added:
        _say("\n".join(f"Added {entry['signature']}" for entry in added))
    if problems:
        raise UsageError("\n".join(problems))


_server_file = click.option(
    "--file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The `mcpServers` file that has the server, if it is not added.",
)


@command.command()
@click.argument("server")
@_server_file
@_workspace
@asynchronous
async def login(server: str, file: Path | None, workspace: Path | None) -> None:
    """Sign in to an MCP server in your browser, with OAuth."""
    from .tool_login import log_in

    async with _open(workspace) as library:
        await log_in(library.registry, server, file, lambda url: _say(f"Sign in at {url}", err=True))
    _say(f"Signed in to {server}." + (f" `retinue tools add {file}` adds its tools." if file else ""))


@command.command()
@click.argument("server")
@_server_file
@_workspace
@asynchronous
async def logout(server: str, file: Path | None, workspace: Path | None) -> None:
    """Delete the tokens for an MCP server, and ask it to revoke them."""
    from .tool_login import log_out

    async with _open(workspace) as library:
        had_tokens = await log_out(library.registry, server, file)
    _say(f"Signed out of {server}." if had_tokens else f"You were not signed in to {server}.")


@command.command()
@click.argument("names", nargs=-1, required=True)
@click.option("--forget", is_flag=True, help="Also erase a made tool's versions, which `revert` could bring back.")
@_workspace
@asynchronous
async def remove(names: tuple[str, ...], forget: bool, workspace: Path | None) -> None:
    """Remove a tool, an instrument or a skill; or all of an MCP server's tools, or of a file's, by its name."""
    async with _open(workspace) as library:
        for name in names:
            _say(f"Removed {', '.join(await library.remove(name, forget=forget))}.")


@command.command()
@click.argument("name")
@click.argument("version", type=click.IntRange(1), required=False)
@asynchronous
async def revert(name: str, version: int | None) -> None:
    """Go back to a made tool's previous version, or to VERSION, or bring back a deleted one."""
    async with _open(None) as library:
        _say(f"Version {await library.revert(name, version)} of {name} is in use.")


@command.command()
@click.argument("name")
@click.option("--project", is_flag=True, help="Put it in the workspace's .retinue/tools instead of your own folder.")
@_workspace
@asynchronous
async def new(name: str, project: bool, workspace: Path | None) -> None:
    """Write a working tool to start from, and print its path."""
    async with _open(workspace) as library:
        _say(str(await library.scaffold(name, project=project)))
        if project and not library.settings.trusted:
            _say("It loads once you trust this folder, with `retinue config trust`.", err=True)


@asynccontextmanager
async def _open(workspace: Path | None, *, yes: bool | None = None) -> AsyncIterator["Library"]:
    from ..config.loading import load_settings
    from .tool_library import Library

    library = Library(load_settings(workspace=workspace, yes=yes))
    try:
        yield library
    except ToolError as error:
        raise UsageError(str(error).replace("`find_tool`", "`retinue tools search`")) from None
    finally:
        await library.close()


def _table(entries: list[dict[str, Any]], as_json: bool) -> None:
    from ..tools.signatures import shortened

    if as_json:
        return _print_json(entries)
    width = min(40, max((len(entry["name"]) for entry in entries), default=0))
    rows = ((each, each["source"] if each["kind"] == "tool" else each["kind"]) for each in entries)
    return _say(
        "\n".join(f"{each['name']:{width}}  {kind:10}  {shortened(each['description'], 80)}" for each, kind in rows)
    )


def _say(text: str, *, err: bool = False) -> None:
    click.echo(printable(text), err=err)


def _print_json(value: object) -> None:
    click.echo(json.dumps(value))
