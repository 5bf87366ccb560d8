"""Reading a transcript: its kinds of message, its steps and the calls that still need an answer."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    HumanMessage,
    RemoveMessage,
    ToolCall,
    ToolMessage,
    convert_to_messages,
)

NoteKind = Literal["goal", "user", "persona", "recall", "digest", "note"]


def short_id(*parts: object) -> str:
    """Nine letters and digits, the one form of call id that every provider takes."""
    return hashlib.blake2b(repr(parts).encode(errors="replace")).hexdigest()[:9]


def merge_messages(current: Sequence[Any], writes: Sequence[Any]) -> list[AnyMessage]:
    """Apply writes in order: a known id replaces its message in place, and a `RemoveMessage` takes one or all away.

    Stored threads are replayed through this, so it is stored format. How the writes are batched must not matter.
    """
    merged: dict[Any, Any] = {getattr(message, "id", None): message for message in current}
    if None in merged:  # an `Overwrite` stored them as a client wrote them
        merged, writes = {}, [list(current), *writes]
    for write in writes:
        for message in convert_to_messages(write if isinstance(write, list) else [write]):
            if message.id is None:
                message = message.model_copy(update={"id": short_id(len(merged), message.content)})
            if not isinstance(message, RemoveMessage):
                merged[str(message.id)] = message
            elif message.id == "__remove_all__":
                merged.clear()
            else:
                merged.pop(str(message.id), None)
    return list(merged.values())


def note(kind: NoteKind, text: str, key: str) -> HumanMessage:
    """A message to the model. Its id comes from `key`, so a step that runs again makes the same one."""
    return HumanMessage(text, id=short_id(key, kind, text), response_metadata={"kind": kind})


def kind_of(message: AnyMessage) -> NoteKind | None:
    return message.response_metadata.get("kind", "user") if isinstance(message, HumanMessage) else None


def answer_to(call: ToolCall, text: str, *, ok: bool, images: Sequence[str] = (), **flags: bool) -> ToolMessage:
    blocks = [{"type": "image_url", "image_url": {"url": url}} for url in images]
    return ToolMessage(
        [{"type": "text", "text": text}, *blocks] if blocks else text,
        id=f"{call['id']}-result",
        tool_call_id=call["id"],
        name=call["name"],
        status="success" if ok else "error",
        response_metadata={name: True for name, value in flags.items() if value},
    )


def unwrapped(call: ToolCall) -> ToolCall:
    """The call that `use_tool` stands for, or the call itself."""
    given = call["args"]
    if call["name"] != "use_tool" or not isinstance(given.get("name"), str):
        return call
    arguments = given.get("arguments", {key: value for key, value in given.items() if key != "name"}) or {}
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments)
        except ValueError:
            return call
    return unwrapped({**call, "name": given["name"], "args": arguments}) if isinstance(arguments, dict) else call


@dataclass(frozen=True)
class Turn:
    """A reply of the model, the results of its calls, and the notes after them."""

    reply: AIMessage
    results: Sequence[ToolMessage]
    notes: Sequence[HumanMessage]

    @property
    def open_calls(self) -> list[ToolCall]:
        answered = {result.tool_call_id for result in self.results}
        return [call for call in self.reply.tool_calls if call["id"] not in answered]

    @property
    def failures(self) -> list[ToolMessage]:
        return [result for result in self.results if result.status == "error"]

    @property
    def is_prose(self) -> bool:
        """Plain text that nothing has answered yet, which counts as a response."""
        return not self.reply.tool_calls and not self.notes


def last_turn(transcript: Sequence[AnyMessage]) -> Turn | None:
    """The latest turn of the current goal."""
    for index in range(len(transcript) - 1, -1, -1):
        if isinstance(message := transcript[index], AIMessage):
            return _turn(message, transcript[index + 1 :])
        if kind_of(message) == "goal":
            break
    return None


def turns(transcript: Sequence[AnyMessage]) -> list[Turn]:
    """The turns of the current goal that are still in the transcript."""
    start = max((index for index, message in enumerate(transcript) if kind_of(message) == "goal"), default=0)
    replies = [(i, message) for i, message in enumerate(transcript) if i >= start and isinstance(message, AIMessage)]
    ends = [index for index, _ in replies[1:]] + [len(transcript)]
    return [_turn(reply, transcript[index + 1 : end]) for (index, reply), end in zip(replies, ends, strict=False)]


def _turn(reply: AIMessage, after: Sequence[AnyMessage]) -> Turn:
    results = [message for message in after if isinstance(message, ToolMessage)]
    return Turn(reply, results, [message for message in after if isinstance(message, HumanMessage)])


def latest_request(conversation: Sequence[AnyMessage]) -> HumanMessage | None:
    return next((message for message in reversed(conversation) if isinstance(message, HumanMessage)), None)


def goal_text(conversation: Sequence[AnyMessage]) -> str:
    request = latest_request(conversation)
    return request.text.strip() if request else ""


def action_text(name: str, arguments: dict[str, object]) -> str:
    """A call as a person would write it down: a command as itself, anything else with its arguments."""
    if name == "code_execution_tool" and arguments.get("code"):
        return str(arguments["code"])
    return f"{name} {json.dumps(arguments, ensure_ascii=False)}"


def excerpt(text: str, limit: int) -> str:
    """The start and the end of a text, in at most `limit` characters."""
    if len(text) <= limit:
        return text
    gap = "\n[…]\n"
    room = max(0, limit - len(gap))
    return text[: room - room // 2] + gap + text[len(text) - room // 2 :]
