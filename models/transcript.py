"""Turns the one form of a transcript into the turns of a request. The same messages always give the same turns."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, ToolCall, ToolMessage

from ..prompts.templates import Prompts
from ..settings import ReplyProtocol
from .wire import Turn
from .written_calls import RUN, WRITE, wire_name

_LANGUAGES = {"python": "python", "terminal": "bash", "nodejs": "js"}
_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode


@dataclass(frozen=True)
class Style:
    protocol: ReplyProtocol
    vision: bool
    origin: str
    """Who is asked. What a provider keeps with a reply goes back to it alone."""
    quirks: frozenset[str]


class Renderer:
    def __init__(self, prompts: Prompts) -> None:
        self._heading = cache(partial(prompts.render, "protocols/result"))
        self._stand_in = cache(lambda missing, call=0: prompts.render("protocols/stand_in", missing=missing, call=call))
        self._wire_name = cache(wire_name)

    def turns(self, system: str, messages: Sequence[AnyMessage], style: Style) -> list[Turn]:
        role = "user" if "no_system_role" in style.quirks else "system"
        turns: list[Turn] = [{"role": role, "content": system}] if system else []
        awaited: dict[str, Turn] = {}
        calls: list[str] = []
        shown: list[dict[str, Any]] = []
        for message in messages:
            if message.type == "ai":
                turns.append(self._reply(message, style))
                # Each result's place is held, since nothing may come between a call and its result.
                awaited = {call["id"]: self._no_result(call["id"]) for call in turns[-1].get("tool_calls", ())}
                turns += awaited.values()
                calls, shown = list(awaited), []
                continue
            text, images = self._parts(message, style)
            if message.type != "tool":
                turns.append(self._user(text, images))
            elif place := awaited.pop(message.tool_call_id, None):
                place["content"] = text or self._stand_in("text")
                if message.status == "error":
                    place["status"] = "error"
                shown += (images := [each for each in images if each not in shown])  # two calls may show one file
                if images:  # few APIs take an image in a result
                    turns.append(self._user(self._stand_in("caption", calls.index(message.tool_call_id) + 1), images))
            else:
                turns.append(self._user(self._result(message, text), images))
        return self._alternating(turns) if style.protocol != "native" or "alternate" in style.quirks else turns

    def _reply(self, message: AIMessage, style: Style) -> Turn:
        notes = message.additional_kwargs
        text = self._parts(message, style)[0]
        turn: Turn = {"role": "assistant", "content": text}
        if style.protocol != "native":
            if "written" in notes and notes.get("protocol") == style.protocol:
                turn["content"] = notes["written"]
            else:
                calls = [_as_text(call, style.protocol) for call in message.tool_calls]
                turn["content"] = "\n\n".join(filter(None, [text, *calls]))
        elif message.tool_calls:
            turn["tool_calls"] = [
                {
                    "id": call["id"],
                    "type": "function",
                    "function": {"name": self._wire_name(call["name"]), "arguments": _encode(call["args"])},
                }
                for call in message.tool_calls
            ]
        if "tool_calls" not in turn and not turn["content"].strip():
            turn["content"] = self._stand_in("text")
        if style.protocol == "native" and notes.get("origin") == style.origin and "no_kept" not in style.quirks:
            turn["kept"] = notes.get("kept", {})
        return turn

    def _parts(self, message: AnyMessage, style: Style) -> tuple[str, list[dict[str, Any]]]:
        if isinstance(message.content, str):
            return message.content, []
        texts, images = [], []
        for block in message.content:
            if isinstance(block, str):
                texts.append(block)
            elif block.get("type") == "text":
                texts.append(block["text"])
            elif url := _image_url(block):
                if style.vision:
                    images.append({"type": "image_url", "image_url": {"url": url}})
                else:
                    texts.append(self._stand_in("image"))
        return "\n".join(texts), images

    def _user(self, text: str, images: list[dict[str, Any]]) -> Turn:
        if images:
            return {"role": "user", "content": [*([{"type": "text", "text": text}] if text else []), *images]}
        return {"role": "user", "content": text or self._stand_in("text")}

    def _result(self, message: ToolMessage, text: str) -> str:
        return f"{self._heading(name=message.name or 'the tool', ok=message.status != 'error')}\n{text}"

    def _no_result(self, call_id: str) -> Turn:
        return {"role": "tool", "tool_call_id": call_id, "content": self._stand_in("result")}

    def _alternating(self, turns: list[Turn]) -> list[Turn]:
        """Strict chat templates want user and assistant by turns, and no user straight after a result."""
        merged: list[Turn] = []
        for turn in turns:
            last: Turn = merged[-1] if merged else {"role": None}
            if last["role"] == turn["role"] != "tool":
                merged[-1] = turn | {"content": _joined(last["content"], turn["content"])}
                continue
            if (last["role"], turn["role"]) == ("tool", "user"):
                merged.append({"role": "assistant", "content": self._stand_in("text")})
            merged.append(turn)
        return merged


def _joined(first: str | list[Any], second: str | list[Any]) -> str | list[Any]:
    if isinstance(first, str) and isinstance(second, str):
        return f"{first}\n\n{second}"
    return [
        b for part in (first, second) for b in ([{"type": "text", "text": part}] if isinstance(part, str) else part)
    ]


def _image_url(block: dict[str, Any]) -> str | None:
    if block.get("type") == "image_url":
        return block["image_url"] if isinstance(block["image_url"], str) else block["image_url"].get("url")
    if block.get("type") == "image" and (data := block.get("base64") or block.get("data")):
        return f"data:{block.get('mime_type') or block.get('mimeType') or 'image/png'};base64,{data}"
    return block.get("url") if block.get("type") == "image" else None


def _as_text(call: ToolCall, protocol: ReplyProtocol) -> str:
    """A call that was made in another protocol, as this one would have it."""
    name, arguments = call["name"], call["args"]
    if protocol == "code" and name == RUN and (language := _LANGUAGES.get(str(arguments.get("runtime")))):
        return _fence(language, str(arguments.get("code", "")))
    if protocol == "code" and name == WRITE:
        return _fence(f"text file={_encode(arguments.get('path', ''))}", str(arguments.get("content", "")))
    return _encode({"tool_name": name, "tool_args": arguments})


def _fence(label: str, body: str) -> str:
    marks = "````" if "```" in body else "```"
    return "\n".join([marks + label, body.removesuffix("\n"), marks])
