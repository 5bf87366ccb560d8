"""An `mcpServers` file, as Claude Desktop, Cursor and VS Code keep them."""

import os
import re
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from ...errors import ToolError
from .source import beside
from .spec import Reading, checked_name

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_EDITOR_VARIABLE = re.compile(r"\$\{(input|command|config):(?!-)([^}]+)\}")


class Server(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str = ""
    url: str = Field("", validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    headers: dict[str, str] = {}
    type: str = Field("", validation_alias=AliasChoices("type", "transport"))
    timeout: float | None = Field(None, gt=0)
    """Seconds for one call. From 1,000 up it is taken for milliseconds, as some programs write it."""

    def anchored(self, folder: Path) -> Self:
        """With the relative paths of files that are in `folder` made absolute, so that it starts from anywhere."""
        base = folder / os.path.expanduser(self.cwd)  # noqa: PTH111  (this one never raises)

        def located(word: str) -> str:
            return os.path.normpath(base / word) if os.path.isfile(base / word) else word  # noqa: PTH113

        words = [self.command.strip(), *self.args]
        if " " in self.command and not self.args and not os.path.isfile(base / self.command):  # noqa: PTH113
            words = _split(self.command)
        command = located(words[0]) if "/" in words[0] else words[0]
        args = [located(word) if re.search(r"[./]", word) else word for word in words[1:]]
        cwd = self.cwd if not self.cwd or "${" in self.cwd else os.path.normpath(base)
        return self.model_copy(update={"command": command, "args": args, "cwd": cwd})

    def expanded(self, variables: Mapping[str, str]) -> Self:
        """With `${NAME}` and `${NAME:-default}` filled in."""

        def value_of(match: re.Match[str]) -> str:
            if (value := variables.get(match[1], match[2])) is None:
                raise ToolError(
                    f"It needs the variable {match[1]}; set it, and for a project's server list it in `secrets`."
                )
            return value

        def filled(text: str) -> str:
            if found := _EDITOR_VARIABLE.search(text):
                raise ToolError(f"Only VS Code can fill in `{found[0]}`; write the value, or a variable as ${{NAME}}.")
            return _VARIABLE.sub(value_of, text)

        return self._with_texts(filled)

    def with_inputs(self, defaults: Mapping[str, str]) -> Self:
        """With each of VS Code's `${input:api-key}` turned into a variable, `${MCP_INPUT_API_KEY}`."""

        def variable(match: re.Match[str]) -> str:
            if match[1] != "input":
                return match[0]
            name = "MCP_INPUT_" + re.sub(r"\W", "_", match[2]).upper()
            return f"${{{name}:-{defaults[match[2]]}}}" if match[2] in defaults else f"${{{name}}}"

        return self._with_texts(lambda text: _EDITOR_VARIABLE.sub(variable, text))

    def _with_texts(self, change: Callable[[str], str]) -> Self:
        def changed(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: changed(inner) for key, inner in value.items()}
            if isinstance(value, list):
                return [changed(inner) for inner in value]
            return change(value) if isinstance(value, str) else value

        return self.model_copy(update=changed(self.model_dump()))


def read(document: dict[str, Any], path: Path) -> Reading | None:
    if not document.keys() & {"mcpServers", "servers"}:
        return None
    words = [word for server in servers_of(document, path).values() for word in server.args]
    return Reading(must_run="mcp", companions=tuple(filter(None, (beside(path, word) for word in words))))


def servers_of(document: dict[str, Any], path: Path) -> dict[str, Server]:
    """The servers that are not disabled, by the name that prefixes their tools."""
    listed = document.get("mcpServers", document.get("servers"))
    if not isinstance(listed, dict) or not listed:
        raise ToolError("Its `mcpServers` must be an object that holds at least one server, by name.")
    defaults = _input_defaults(document.get("inputs"))
    servers = {
        checked_name(re.sub(r"[^\w-]+", "_", name).strip("_-") or name): (
            _server(name, entry).with_inputs(defaults).anchored(path.parent)
        )
        for name, entry in listed.items()
        if not (isinstance(entry, dict) and entry.get("disabled") in (True, "true"))
    }
    if not servers:
        raise ToolError("All its servers are disabled.")
    return servers


def _input_defaults(inputs: Any) -> dict[str, str]:
    entries = [each for each in inputs if isinstance(each, dict)] if isinstance(inputs, list) else []
    defaults = {str(each.get("id")): each.get("default") for each in entries}
    return {name: value for name, value in defaults.items() if isinstance(value, str) and "}" not in value}


def _server(name: str, entry: Any) -> Server:
    if not isinstance(entry, dict):
        raise ToolError(f"The server `{name}` must be an object with a `command` or a `url`.")
    given = {key: value for key, value in entry.items() if value is not None}
    if isinstance(env := given.get("env"), dict):
        given["env"] = {key: str(value).lower() if isinstance(value, bool) else value for key, value in env.items()}
    try:
        server = Server.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        raise ToolError(f"`{problem['loc'][0]}` of the server `{name}` is wrong: {problem['msg'].lower()}.") from None
    if not server.command.strip() and not server.url.startswith(("http://", "https://", "${")):
        raise ToolError(f"The server `{name}` needs a `command`, or a `url` that starts with http:// or https://.")
    return server


def _split(command: str) -> list[str]:
    try:
        return shlex.split(command) or [command]
    except ValueError:
        return [command]
