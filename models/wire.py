"""What passes between a model's client and the API that serves it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from langchain_core.messages import AnyMessage

from .chat import OnDelta, Tokens
from .partial_answer import PartialAnswer

Turn = dict[str, Any]
"""A message in the form of OpenAI's chat completions, which LangChain turns into any other."""
Finish = Literal["stop", "length", "filtered", "malformed"]
FINISHES: dict[str, Finish] = {
    **dict.fromkeys(("length", "max_tokens", "model_length"), "length"),
    **dict.fromkeys(("content_filter", "refusal", "sensitive"), "filtered"),
    **dict.fromkeys(("malformed_function_call", "unexpected_tool_call", "malformed_response"), "malformed"),
    **dict.fromkeys(("malformed_tool_use", "malformed_model_output"), "malformed"),
}
"""Providers' words for a reply that did not end well."""


@dataclass(frozen=True)
class Outgoing:
    turns: list[Turn]
    tools: list[dict[str, Any]]
    transcript: Sequence[AnyMessage]
    """What the turns were made from, for traces."""
    max_output: int
    temperature: float | None
    schema: dict[str, Any] | None
    grammar: str | None
    stop: Sequence[str]
    quirks: frozenset[str]
    fixed_turns: int = 0
    """How many of the first turns are the same for every goal."""


@dataclass
class NativeCall:
    id: str = ""
    name: str = ""
    arguments: str = ""
    """Exactly as sent: LangChain would complete arguments that were cut off."""
    extras: dict[str, Any] = field(default_factory=dict)


@dataclass
class Incoming:
    """A reply, filled in as it arrives, so that a broken one can still be accounted for."""

    on_delta: OnDelta | None = None
    held: bool = False
    """The text is a call written as JSON, and is not shown as it is."""
    begun: bool = False
    text: str = ""
    reasoning: str = ""
    calls: list[NativeCall] = field(default_factory=list)
    finish: Finish | None = None
    detail: str = ""
    """What the provider said of a reply that it stopped or could not read."""
    tokens: Tokens | None = None
    kept: dict[str, Any] = field(default_factory=dict)
    """What this provider needs to see again with the reply."""
    answers: dict[object, PartialAnswer] = field(default_factory=dict)
    on_answer: Callable[[str], None] | None = None
    on_reading: Callable[[dict[str, int]], None] | None = None
    """Takes llama.cpp's reports of how much of the prompt it has read."""

    @property
    def words(self) -> str:
        """All that the model has written so far."""
        return "".join([self.text, self.reasoning, *(call.name + call.arguments for call in self.calls)])

    def add_call(self, slot: object, piece: str) -> None:
        """Take the next piece of a call's name or arguments, only to show the text of a `response`."""
        if self.on_answer and (text := self.answers.setdefault(slot, PartialAnswer()).take(piece)):
            self.on_answer(text)

    def add(self, kind: Literal["text", "reasoning"], delta: str) -> None:
        if kind == "text":
            self.text += delta
            if self.held:
                self.add_call("text", delta)
        else:
            self.reasoning += delta
        if delta and self.on_delta:
            self.on_delta(kind, delta)


class Rejection(Exception):
    """A request failed. `status` is None when no status was given, as for a fault of the network."""

    def __init__(self, status: int | None, body: Any, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(f"status {status}" if status else "no reply")  # the body may repeat the key
        self.status, self.body, self.headers = status, body, headers or {}


class StreamError(Rejection):
    """The provider accepted the request, and then ended its stream with an error. It charges only for what it sent."""

    def __init__(self, body: Any) -> None:
        error = body.get("error", body) if isinstance(body, dict) else None
        fields = error if isinstance(error, dict) else {}
        codes = (fields.get("code"), fields.get("status_code"), fields.get("type") == "invalid_request_error" and 400)
        super().__init__(next((code for code in codes if isinstance(code, int) and 400 <= code < 600), None), body)


class ClientFault(Rejection):
    """The request failed on this side, as when an SDK refuses a parameter. Sending it again would change nothing."""

    def __init__(self, error: BaseException) -> None:
        super().__init__(400, f"{type(error).__name__}: {error}")


class Wire(Protocol):
    dialect: str
    """What one dialect keeps with a reply means nothing to another."""

    async def send(self, outgoing: Outgoing, incoming: Incoming) -> None:
        """Make one streamed request, or raise `Rejection`."""
        ...
