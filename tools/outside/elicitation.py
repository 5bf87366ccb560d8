"""Puts an MCP server's form to the user as one question, and checks the answer against the form's schema."""

import json
import re
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any

from mcp import types

from ...errors import ToolError
from ..arguments import check_arguments
from ..formats.spec import Schema, Spec, make_spec
from ..signatures import shortened, type_name

_DECLINE = "decline"
_TRIES = 3
_CONFIRMATION = {"properties": {"agree": {"type": "boolean"}}, "required": ["agree"]}


class Forms:
    """Fills in the forms of one call."""

    def __init__(self, server: str, ask: Callable[[str], Awaitable[str]]) -> None:
        self._server, self._ask = server, ask
        self._asked: Counter[str] = Counter()

    async def fill(self, request: types.ElicitRequestFormParams) -> types.ElicitResult:
        schema = _spec(request.requested_schema).parameters
        form, problem = schema if schema["properties"] else schema | _CONFIRMATION, ""
        for _ in range(_TRIES):
            try:
                answer = (await self._put(problem + _question(self._server, request.message, form))).strip()
            except ToolError:  # the user gave no answer
                break
            if answer.casefold() == _DECLINE:
                break
            try:
                values = _values(answer, form)
            except ToolError as error:
                problem = f"That answer does not fit. {str(error).partition(' Call it as')[0]}\n"
                continue
            if schema["properties"]:
                return types.ElicitResult(action="accept", content=values)
            return types.ElicitResult(action="accept", content={}) if values["agree"] else _declined()
        return _declined()

    async def _put(self, question: str) -> str:
        """A run stores an answer under its question's words, so a question that comes again is numbered."""
        self._asked[question] += 1
        return await self._ask(question if (times := self._asked[question]) == 1 else f"({times}) {question}")


def _spec(schema: Schema) -> Spec:
    """The form as a tool, so that answers are coerced and checked as arguments are."""
    return make_spec(name="form", description="", parameters=schema, format="mcp")


def _declined() -> types.ElicitResult:
    return types.ElicitResult(action="decline")


def _question(server: str, message: str, form: Schema) -> str:
    fields = form["properties"]
    lines = [f"The MCP server `{server}` asks: {message}"]
    for name, field in fields.items():
        optional = "" if name in form.get("required", ()) else ", optional"
        default = f", by default {field['default']}" if field.get("default") is not None else ""
        about = shortened(str(field.get("description") or ""), 200)
        lines.append(f"  {name} ({_kind(field, form)}{default or optional}) {about}".rstrip())
    how = "the value" if len(fields) == 1 else "NAME=VALUE pairs, separated by commas"
    lines.append(
        f"Answer with {how}, or with `{_DECLINE}`. If the run has paused for this, the call is then made again, "
        "so the server may repeat what it did before it asked."
    )
    return "\n".join(lines)


def _kind(field: Schema, form: Schema) -> str:
    choices = field.get("oneOf") or field.get("anyOf") or ()
    if titled := [str(choice["const"]) for choice in choices if "const" in choice]:
        return " | ".join(titled)
    return "yes or no" if field.get("type") == "boolean" else type_name(field, form)


def _values(answer: str, form: Schema) -> dict[str, Any]:
    """Raises `ToolError` for an answer that does not fit the form."""
    fields = form["properties"]
    before, *pairs = re.split(rf"(?:^|[,;\n])\s*({'|'.join(map(re.escape, fields))})\s*=", answer)
    if pairs and not before:
        given = {name: value.strip() for name, value in zip(pairs[::2], pairs[1::2], strict=True)}
    elif len(fields) == 1 and answer:
        given = dict.fromkeys(fields, answer)
    else:
        given = _object_in(answer)
    defaults = {name: field["default"] for name, field in fields.items() if field.get("default") is not None}
    values = check_arguments(_spec(form), defaults | given)
    return {name: value for name, value in values.items() if name in fields}


def _object_in(answer: str) -> dict[str, Any]:
    try:
        if isinstance(given := json.loads(answer or "{}"), dict):
            return given
    except ValueError:
        pass
    raise ToolError("It must start with a field's name and `=`.")
