"""What a tool is, and the decorator that makes one of a typed function."""

import asyncio
import inspect
import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack, get_type_hints, overload

from pydantic import ConfigDict, ValidationError, create_model

from ..errors import ToolError
from ..settings import Policy
from .context import ToolContext
from .docstrings import description_of, with_notes

if TYPE_CHECKING:
    from pydantic import BaseModel

Effect = Literal["none", "repeatable", "once"]
Source = Literal["built-in", "program", "user", "project", "made"]


@dataclass(frozen=True)
class ToolResult:
    text: str
    ok: bool = True
    waiting: bool = False
    """A command is still at work, so asking again is not being stuck."""
    images: tuple[str, ...] = ()
    """`data:` URLs, shown to a model that can see."""
    sources: Mapping[str, str] = field(default_factory=dict)
    """The text that was read, by address or path, so that citations can be checked."""
    final: bool = False
    """The text is the agent's response, as with Agent Zero's `break_loop`."""
    silent: bool = False
    """A command printed nothing, so its failure says nothing of its cause."""
    paths: Sequence[str] = ()
    """Where the call worked, so that the agent can be shown those folders' instructions."""
    diff: str = ""
    """What the call changed in a file. It is shown to the user, and not to the model."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON schema. `run` gets arguments that were coerced and checked against it."""
    run: Callable[[ToolContext, dict[str, Any]], Awaitable[ToolResult]]
    effect: Effect = "once"
    """`none` only looks. `repeatable` may be started again after a crash without doing anything twice.
    `once` is never started again: the model is told that its outcome is unknown."""
    policy: Policy = "allow"
    """What holds unless the `approvals` setting says otherwise."""
    expense: Decimal = Decimal(0)
    """US dollars for a call."""
    resource: float = 0
    """Gigabytes held during a call."""
    source: Source = "built-in"
    grantable: bool = True
    """Whether one approval can allow its later calls too."""


class Traits(TypedDict, total=False):
    name: str
    effect: Effect
    policy: Policy
    expense: Decimal | float | str
    resource: float
    grantable: bool


@overload
def tool(function: Callable[..., Any], /) -> Tool: ...
@overload
def tool(**traits: Unpack[Traits]) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(
    function: Callable[..., Any] | None = None, /, **traits: Unpack[Traits]
) -> Tool | Callable[[Callable[..., Any]], Tool]:
    """Make a tool of a typed function, plain or async. Its docstring is the description.

    A parameter of type `ToolContext` is supplied by Retinue. `Annotated[int, "text"]` or `Args:` describes a parameter.
    The function returns text, anything that JSON can hold, or a `ToolResult`, and raises `ToolError` to fail.
    """
    return _from_function(function, traits) if function else lambda later: _from_function(later, traits)


def _from_function(function: Callable[..., Any], traits: Traits) -> Tool:
    hints = get_type_hints(function, include_extras=True)
    wants_context = [name for name, hint in hints.items() if hint is ToolContext]
    fields: dict[str, Any] = {
        name: (hints.get(name, Any), ... if parameter.default is parameter.empty else parameter.default)
        for name, parameter in inspect.signature(function).parameters.items()
        if name not in wants_context
    }
    model = create_model(function.__name__, __config__=ConfigDict(protected_namespaces=()), **fields)

    async def run(context: ToolContext, arguments: dict[str, Any]) -> ToolResult:
        try:
            values = dict(model.model_validate(arguments)) | dict.fromkeys(wants_context, context)
        except ValidationError as error:
            problem = error.errors()[0]
            raise ToolError(f"The argument `{problem['loc'][0]}` is wrong: {problem['msg'].lower()}.") from None
        if inspect.iscoroutinefunction(function):
            return as_result(await function(**values))
        return as_result(await asyncio.to_thread(function, **values))

    docstring = inspect.getdoc(function) or ""
    return Tool(
        name=traits.get("name", function.__name__),
        description=description_of(docstring),
        parameters=with_notes(_schema(model, hints), docstring),
        run=run,
        effect=traits.get("effect", "once"),
        policy=traits.get("policy", "allow"),
        expense=Decimal(str(traits.get("expense", 0))),
        resource=traits.get("resource", 0),
        grantable=traits.get("grantable", True),
    )


def as_result(value: object) -> ToolResult:
    if isinstance(value, ToolResult):
        return value
    return ToolResult(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str))


def _schema(model: "type[BaseModel]", hints: Mapping[str, Any]) -> dict[str, Any]:
    """The model's schema without what only costs tokens: titles, and `null` as the type of an optional argument."""
    schema = model.model_json_schema()
    del schema["title"]
    for name, entry in schema["properties"].items():
        entry.pop("title", None)
        if entry.get("default", ...) is None:
            del entry["default"]
            if len(kinds := [kind for kind in entry.get("anyOf", ()) if kind != {"type": "null"}]) == 1:
                del entry["anyOf"]
                entry |= kinds[0]
        for note in getattr(hints.get(name), "__metadata__", ()):
            if isinstance(note, str):
                entry["description"] = note
    return schema
