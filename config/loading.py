"""Reads settings: flags, then the environment and `.env`, then the folder's `config.toml`, then the home's."""

import io
import json
import os
import re
import tomllib
from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Any

from dotenv import dotenv_values
from pydantic import ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsError

from ..decoding import decode
from ..errors import ToolError, UsageError
from ..settings import Settings, trusted_folders
from .chat_models import name_chat_models
from .keys import Key, advice, dotted

FOLDER_CONFIG = Path(".retinue/config.toml")
_OPENAI_VARIABLES = {"OPENAI_API_KEY": "api_key", "OPENAI_BASE_URL": "base_url"}
_TOML_HINTS = {
    r'"[A-Za-z]:\\\w': "write a path with backslashes in single quotes",
    "[\u00a0\u200b]": "it has a no-break or zero-width space, as text copied from a page often does",
    "= *[\u201c\u2018]": "use straight quotes, not curly ones",
}

Layer = tuple[str, Mapping[str, Any]]


def load_settings(**flags: Any) -> Settings:
    """Settings from every source. A flag that is `None` is not set. A model may be a LangChain chat model."""
    flags, chat_models = name_chat_models(flags)
    layers, environment = _gather({name: value for name, value in flags.items() if value is not None})
    settings = validated(layers)
    settings._environment, settings._chat_models = environment, chat_models
    return settings


def overriding(key: Key) -> str | None:
    """The source, if there is one, whose value for `key` comes before that of the home's `config.toml`."""
    try:
        (_, *above, _), _ = _gather({})
    except UsageError:
        return None
    return next((source for source, values in reversed(above) if _depth(values, key) == len(key)), None)


def _gather(flags: Mapping[str, Any]) -> tuple[list[Layer], dict[str, str]]:
    home = locate_home(flags.get("home"))
    layers: list[Layer] = [_toml(home / "config.toml")]
    environment = _dotenv(home / ".env")

    named = flags.get("workspace") or os.environ.get("RETINUE_WORKSPACE") or layers[0][1].get("workspace") or "."
    workspace = _folder(named)
    if workspace in trusted_folders(home):
        layers.append(_toml(workspace / FOLDER_CONFIG))
        environment |= _dotenv(workspace / ".env")
    environment |= os.environ

    command = {**flags, "home": home, "workspace": workspace}
    return [*layers, ("the environment", _variables(environment)), ("the command", command)], environment


def locate_home(named: Path | str | None = None) -> Path:
    named = named or os.environ.get("RETINUE_HOME")
    # With a workspace, since the default is the current folder, which may have been deleted.
    return _folder(named) if named else Settings.model_validate({"workspace": "/"}).home


def _folder(named: object) -> Path:
    try:
        return Path(str(named)).expanduser().resolve()
    except (OSError, RuntimeError, ValueError):  # `~nobody`, a loop of links, or a current folder that was deleted
        raise UsageError(f"The folder {named} cannot be found; give its full path.") from None


def validated(layers: list[Layer]) -> Settings:
    """Merge the layers, later over earlier. An error names the setting and the layer that gave it."""
    try:
        return Settings.model_validate(_merged(layers))
    except ValidationError:
        raise UsageError(next(iter(problems(layers).values()))) from None


def problems(layers: list[Layer]) -> dict[Key, str]:
    """A sentence for each setting that is wrong. None repeats the value, which may be a secret."""
    try:
        Settings.model_validate(_merged(layers))
    except ValidationError as error:
        return {tuple(map(str, problem["loc"])): _explain(problem, layers) for problem in error.errors()}
    return {}


def _explain(problem: Mapping[str, Any], layers: list[Layer]) -> str:
    key = tuple(map(str, problem["loc"]))
    source, _ = max(reversed(layers), key=lambda layer: _depth(layer[1], key))
    if problem["type"] == "extra_forbidden":
        return f"`{dotted(key)}` in {source} is not a setting; {advice(key)}"
    reason = "input should be a table" if problem["type"] in ("model_type", "dict_type") else problem["msg"]
    reason = reason.removeprefix("Value error, ")
    return f"`{dotted(key)}` in {source} is wrong: {reason[0].lower()}{reason[1:].rstrip('.')}."


def _depth(values: Any, key: Key) -> int:
    """How much of `key` a layer has."""
    return 1 + _depth(values[key[0]], key[1:]) if key and isinstance(values, Mapping) and key[0] in values else 0


def _merged(layers: list[Layer]) -> dict[str, Any]:
    return reduce(_merge, (values for _, values in layers), {})


def read_config_text(path: Path) -> str:
    """The text of a settings file as any editor saved it, or nothing if there is no such file."""
    try:
        file = decode(path.read_bytes(), errors="strict")
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):  # `.env` is often a virtual environment
        return ""
    except ToolError:
        file = None
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
    if file is None or file.may_be_misread or "\0" in file.text:  # PowerShell's `>>` adds UTF-16 to any file
        raise UsageError(f"{path} is not UTF-8 text; save it as UTF-8.")
    return file.plain


def _toml(path: Path) -> Layer:
    return toml_layer(path, read_config_text(path))


def toml_layer(path: Path, text: str) -> Layer:
    try:
        return str(path), tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = next((f"; {hint}" for pattern, hint in _TOML_HINTS.items() if re.search(pattern, text)), "")
        raise UsageError(f"{path} is not valid TOML: {error}{hint}.") from None


def _dotenv(path: Path) -> dict[str, str]:
    values = dotenv_values(stream=io.StringIO(read_config_text(path)))
    return {name: value for name, value in values.items() if value is not None}


class _Variables(Settings, BaseSettings):  # pyright: ignore[reportIncompatibleVariableOverride]
    """Only tells pydantic-settings which variables exist and which hold JSON."""


def _variables(environment: Mapping[str, str]) -> dict[str, Any]:
    source = EnvSettingsSource(_Variables, env_prefix="RETINUE_", env_nested_delimiter="__")
    source.env_vars = {name.lower(): value for name, value in environment.items() if value}
    try:
        ours = source()
    except SettingsError as error:
        field = str(error).split('"')[1]
        example = json.dumps(["one", "two"])
        raise UsageError(f"RETINUE_{field.upper()} must be JSON, such as {example} for a list.") from None
    return {field: environment[name] for name, field in _OPENAI_VARIABLES.items() if environment.get(name)} | ours


def _merge(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for name, value in over.items():
        both_tables = isinstance(value, Mapping) and isinstance(merged.get(name), Mapping)
        merged[name] = _merge(merged[name], value) if both_tables else value
    return merged
