"""Settings as people type and see them: text read as a setting's type, and values shown without secrets."""

import json
import re
import tomllib
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any, get_args, get_origin

import tomlkit
from pydantic import SecretStr, TypeAdapter, ValidationError

from ..errors import UsageError
from ..settings import Settings
from .keys import Key, dotted, fields_of, type_of

HIDDEN = "********"

_SECRET_NAME = r"(?:key|token|secret|password|authorization|sig)"
_SECRET_IN_ADDRESS = re.compile(rf"(?i)(?<=://)[^/\s]+(?=@)|([?&][\w-]*{_SECRET_NAME}=)[^&\s]+")


def shown(settings: Settings) -> dict[str, Any]:
    """Every setting as JSON can hold it, with keys, headers and the passwords in addresses hidden."""
    return _hide(settings.model_dump())


def typed(text: str, key: Key) -> Any:
    """The value that `text` means for this setting. What cannot be read stays text, for validation to explain."""
    kind = type_of(key)
    if not text.strip():
        raise UsageError(f"The value is empty; to go back to the default, use `retinue config unset {dotted(key)}`.")
    if re.search("[\ud800-\udfff]", text + "".join(key)):
        raise UsageError("The value is not UTF-8 text; type it again.")
    if kind in (bool, int, float, Decimal):
        with suppress(ValidationError):
            return TypeAdapter(float if kind is Decimal else kind).validate_python(text)
    elif get_origin(kind) is list:
        if isinstance(items := _literal(text), list):
            return items
        has_commas = key == ("checks",) or get_args(kind) == (SecretStr,)
        items = [text] if has_commas else [item.strip() for item in text.split(",") if item.strip()]
        return [_path(item) for item in items] if get_args(kind) == (Path,) else items
    elif kind is Any or get_origin(kind) is dict or fields_of(kind):
        return _literal(text)
    return _path(text) if kind is Path else text.strip()


def _literal(text: str) -> Any:
    """A value written as in TOML or JSON."""
    with suppress(ValueError, RecursionError):
        return tomllib.loads(f"value = {text}")["value"]
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        tomlkit.item(value)  # TOML has no null
        return value
    return text


def _path(text: str) -> str:
    """A relative path would name another file from each folder that Retinue is started in."""
    return text if text.startswith("~") else str(Path(text).absolute())


def _hide(value: Any, name: str = "") -> Any:
    match value:
        case dict():
            return {part: _hide(inner, part) for part, inner in value.items()}
        case list():
            return [_hide(inner) for inner in value]
        case SecretStr():
            return HIDDEN
        case str() if re.search(rf"(?i){_SECRET_NAME}$", name) and value not in ("allow", "ask", "deny"):
            return HIDDEN
        case str():
            return _SECRET_IN_ADDRESS.sub(lambda found: (found[1] or "") + HIDDEN, value)
        case Decimal():
            return float(value)
        case bool() | int() | float() | None:
            return value
    return str(value)
