"""How tools are offered to a model, and how its reply is read, in each of the three protocols."""

import json
import re
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage

from ..prompts.templates import Prompts
from ..settings import ReplyProtocol
from .chat import Fault, Reply, Request, Tokens, ToolSpec
from .lenient_json import read_arguments
from .thinking import split_thinking
from .wire import Incoming
from .written_calls import RUN, WRITE, CallReader, UnreadableCall, Written, wire_name


def instructions(prompts: Prompts, protocol: ReplyProtocol, tools: Sequence[ToolSpec]) -> str:
    """What a text protocol adds to the system prompt."""
    names = {tool.name for tool in tools}
    implied = {RUN, WRITE, "response"} if protocol == "code" else set()
    described = [_described(tool) for tool in tools if tool.name not in implied]
    return prompts.render(f"protocols/{protocol}", tools=described, runs=RUN in names, writes=WRITE in names)


def declarations(tools: Sequence[ToolSpec]) -> list[dict[str, Any]]:
    return [
        {
            "type": "function",
            "function": {
                "name": wire_name(tool.name),
                "description": tool.description,
                "parameters": {"type": "object", "properties": {}} | tool.parameters,
            },
        }
        for tool in tools
    ]


def call_schema(request: Request) -> dict[str, Any]:
    """What a reply in the `json` protocol is held to."""
    names = sorted({*request.unlisted, *(tool.name for tool in request.tools)})
    properties = {
        "thoughts": {"type": "string"},
        "tool_name": {"type": "string", "enum": names},
        "tool_args": {"type": "object", "additionalProperties": True},
    }
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def read_reply(request: Request, incoming: Incoming, tokens: Tokens, protocol: ReplyProtocol, origin: str) -> Reply:
    thinking, text = split_thinking(_storable(incoming.text))
    fault: Fault | None = None
    written, detail = Written(text.strip()), ""
    if incoming.finish == "length" and has_thought(incoming) and not (text.strip() or incoming.calls):
        fault, detail = "overthought", "The model was still thinking when the reply reached its length limit."
    elif incoming.finish == "length":
        fault, detail = "cut_off", "The reply reached its length limit."
    elif incoming.finish == "filtered":
        fault, detail = "refused", incoming.detail or "The model refused, or the provider's content filter stopped it."
    elif incoming.finish == "malformed":
        fault, detail = "unreadable", incoming.detail or "The provider could not read the call."
    elif request.tools:
        try:
            written = _calls(request, incoming, text, protocol)
        except UnreadableCall as error:
            fault, detail = "cut_off" if error.cut_off else "unreadable", str(error)
    if not (fault or written.prose or written.calls):
        fault, detail = "empty", "The reply was empty."

    notes: dict[str, Any] = {}
    if protocol != "native" and request.tools and not incoming.calls:
        notes = {"protocol": protocol, "written": _storable(incoming.text)}
    elif incoming.kept and request.tools and not fault:
        notes = {"origin": origin, "kept": incoming.kept}
    calls = [
        {"name": name, "args": _storable(args), "id": f"call{n:05}"} for n, (name, args) in enumerate(written.calls)
    ]
    message = AIMessage(written.prose, tool_calls=calls, additional_kwargs=notes)
    reasoning = "\n".join(filter(None, [_storable(incoming.reasoning).strip(), thinking, *written.thoughts]))
    return Reply(message, tokens, reasoning, fault, detail)


def has_thought(incoming: Incoming) -> bool:
    """Whether thinking took part of the reply. Some providers hide it, and count it only as output."""
    counted = incoming.tokens and (incoming.tokens.reasoning or (incoming.tokens.output and not incoming.words))
    return bool(counted or incoming.reasoning or split_thinking(incoming.text)[0])


def _calls(request: Request, incoming: Incoming, text: str, protocol: ReplyProtocol) -> Written:
    reader = CallReader(request.tools, request.unlisted, fences=protocol == "code")
    if not incoming.calls:
        return reader.read(text)
    written = Written(text.strip())
    for call in incoming.calls:
        if not call.name:
            raise UnreadableCall("A call names no tool.")
        try:
            written.calls.append((reader.known(call.name) or call.name, read_arguments(call.arguments)))
        except ValueError as error:
            raise UnreadableCall(f"The arguments of {call.name} cannot be read: {error}.") from None
    return written


def _storable(value: Any) -> Any:
    """JSON can spell half of a surrogate pair, which no store takes. Halves that arrived apart are joined."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, dict):
        return {_storable(key): _storable(item) for key, item in value.items()}
    return [_storable(item) for item in value] if isinstance(value, list) else value


def _described(tool: ToolSpec) -> dict[str, Any]:
    properties = {name: s if isinstance(s, dict) else {} for name, s in tool.parameters.get("properties", {}).items()}
    required = tool.parameters.get("required", ())
    purpose = re.split(r"(?<=\.)\s", tool.description, maxsplit=1)[0]
    return {
        "signature": f"{tool.name}({_members(tool.parameters, tool.parameters.get('$defs', {}))})",
        "description": tool.description,
        "notes": {name: schema["description"] for name, schema in properties.items() if "description" in schema},
        "brief": f"{tool.name}({', '.join(name for name in properties if name in required)}): {purpose}",
    }


def _members(schema: dict[str, Any], definitions: dict[str, Any]) -> str:
    required = schema.get("required", ())
    return ", ".join(
        f"{name}{'' if name in required else '?'}: {_kind(member, definitions)}"
        for name, member in schema.get("properties", {}).items()
    )


def _kind(schema: Any, definitions: dict[str, Any]) -> str:
    """A schema in TypeScript's notation, which takes a third of the tokens."""
    if not isinstance(schema, dict):
        return "any"
    if "$ref" in schema:
        others = dict(definitions)  # without itself, so that a recursive type ends
        return _kind(others.pop(schema["$ref"].rpartition("/")[2], {"type": "object"}), others)
    if "enum" in schema:
        return "|".join(json.dumps(choice, ensure_ascii=False) for choice in schema["enum"])
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return "|".join(_kind(choice, definitions) for choice in choices)
    if schema.get("properties"):
        return f"{{{_members(schema, definitions)}}}"
    kind = schema.get("type", "any")
    if kind == "array":
        return f"[{_kind(schema.get('items'), definitions)}]"
    return kind if isinstance(kind, str) else "|".join(kind)
