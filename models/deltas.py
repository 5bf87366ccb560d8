"""Gathers the events of a chat completions stream into one reply, in spite of each server's habits."""

import json
from decimal import Decimal
from typing import Any

from langchain_core.messages import AIMessageChunk, ToolCallChunk

from .chat import Tokens
from .wire import FINISHES, Incoming, NativeCall, Rejection, StreamError

_FAILURES = ("error", "abort", "insufficient_system_resource", "network_error", "model_context_window_exceeded")


class Deltas:
    def __init__(self, incoming: Incoming) -> None:
        self._incoming = incoming
        self._slots: dict[Any, NativeCall] = {}
        self._details: list[dict[str, Any]] = []
        self._reasoning_field: str | None = None
        self._refused = False

    def take(self, event: Any) -> AIMessageChunk | None:
        """Take one event, or None for the end mark. Returns what is new to read."""
        incoming = self._incoming
        if event is None:
            incoming.finish = incoming.finish or ("stop" if incoming.begun else None)
            return None
        try:
            return self._take(event)
        except (AttributeError, TypeError, KeyError):
            raise Rejection(None, "its reply is not a chat completion") from None

    def close(self) -> None:
        """Note what the provider may want to see again."""
        incoming = self._incoming
        if self._details:
            incoming.kept["reasoning_details"] = self._details
        elif self._reasoning_field:
            incoming.kept[self._reasoning_field] = incoming.reasoning
        if any(call.extras for call in incoming.calls):
            incoming.kept["call_extras"] = [call.extras for call in incoming.calls]

    def _take(self, event: dict[str, Any]) -> AIMessageChunk | None:
        incoming = self._incoming
        if usage := event.get("usage") or (event.get("x_groq") or {}).get("usage"):
            incoming.tokens = _tokens(usage) or incoming.tokens
        if incoming.on_reading and (progress := event.get("prompt_progress")):
            incoming.on_reading(progress)
            return None
        choice = (event.get("choices") or [{}])[0]
        if error := event.get("error") or choice.get("error") or _minimax_error(event):
            raise StreamError({"error": error})
        incoming.begun |= bool(choice)
        delta = choice.get("delta") or choice.get("message") or {}
        text, reasoning = self._words(delta)
        incoming.add("reasoning", reasoning)
        incoming.add("text", text)
        pieces = [self._call(part, whole="message" in choice) for part in delta.get("tool_calls") or ()]
        for detail in delta.get("reasoning_details") or ():
            self._detail(detail)
        if (finish := choice.get("finish_reason")) in _FAILURES:
            raise StreamError(f"it gave up on the reply ({finish})")
        self._refused |= bool(delta.get("refusal"))
        if finish and incoming.finish in (None, "stop"):
            incoming.finish = "filtered" if self._refused else FINISHES.get(finish, "stop")
        if not (text or reasoning or pieces):
            return None
        thoughts = {"reasoning_content": reasoning} if reasoning else {}
        return AIMessageChunk(content=text, additional_kwargs=thoughts, tool_call_chunks=pieces)

    def _words(self, delta: dict[str, Any]) -> tuple[str, str]:
        content = delta.get("content") or delta.get("refusal") or ""
        if isinstance(content, list):  # Mistral's reasoning models
            thoughts = [part for block in content for part in block.get("thinking", ())]
            return "".join(b.get("text", "") for b in content), "".join(part.get("text", "") for part in thoughts)
        field = next((name for name in ("reasoning_content", "reasoning") if delta.get(name)), None)
        self._reasoning_field = field or self._reasoning_field
        return content, delta[field] if field else ""

    def _call(self, part: dict[str, Any], *, whole: bool) -> ToolCallChunk:
        """Returns what the part added."""
        function, index = part.get("function") or {}, part.get("index")
        name, given, call = function.get("name"), function.get("arguments"), self._slots.get(index)
        # Some servers number every call 0, or not at all; some repeat the name with every piece.
        another = call and name and call.name and ((part.get("id") or call.id) != call.id or _closed(call.arguments))
        if call is None or another or whole:
            call = self._slots[index] = NativeCall(part.get("id") or "")
            self._incoming.calls.append(call)
        first, place = not call.name, next(n for n, each in enumerate(self._incoming.calls) if each is call)
        name = name if name and name != call.name else ""
        given = "" if given is None else given if isinstance(given, str) else json.dumps(given)
        call.name, call.arguments = call.name + name, call.arguments + given
        self._incoming.add_call(place, name + given)
        call.extras |= {k: v for k, v in part.items() if v and k not in ("index", "id", "type", "function")}
        return ToolCallChunk(name=name or None, args=given, id=call.id if first else None, index=place)

    def _detail(self, detail: dict[str, Any]) -> None:
        """OpenRouter streams a block of reasoning in pieces, and wants it back whole."""
        last = self._details[-1] if self._details else {}
        same = all(last.get(key) == detail.get(key) for key in ("type", "index")) and "data" not in detail
        if not (last and same):
            self._details.append(dict(detail))
            return
        for key, value in detail.items():
            if value:
                last[key] = (last.get(key) or "") + value if key in ("text", "summary") else value


def _closed(arguments: str) -> bool:
    try:
        return isinstance(json.loads(arguments), dict)
    except ValueError:
        return False


def _minimax_error(event: dict[str, Any]) -> str | None:
    status = event.get("base_resp") or {}
    return status.get("status_msg") if status.get("status_code") else None


def _charge(usage: dict[str, Any]) -> Decimal | None:
    """OpenRouter's and LiteLLM's `cost`. A proxy that does not know the price says 0, which is no word on it."""
    parts = [usage.get("cost")]
    if usage.get("is_byok"):  # with the user's own key, `cost` is only OpenRouter's fee
        parts.append((usage.get("cost_details") or {}).get("upstream_inference_cost"))
    return sum(Decimal(str(part)) for part in parts if isinstance(part, int | float) and 0 < part < 1e6) or None


def _tokens(usage: dict[str, Any]) -> Tokens | None:
    def count(source: Any, name: str) -> int:
        value = source.get(name) if isinstance(source, dict) else None
        return int(value) if isinstance(value, int | float) and 0 < value < 1e12 else 0

    given, details = count(usage, "prompt_tokens"), usage.get("prompt_tokens_details")
    if not given:
        return None
    cached = min(given, count(details, "cached_tokens") or count(usage, "prompt_cache_hit_tokens"))
    written = min(given - cached, count(details, "cache_write_tokens") or count(usage, "cache_creation_input_tokens"))
    # Google and xAI leave reasoning out of `completion_tokens`, but not out of the total.
    output = max(count(usage, "completion_tokens"), count(usage, "total_tokens") - given)
    reasoning = min(output, count(usage.get("completion_tokens_details"), "reasoning_tokens"))
    return Tokens(given, output, cached, written, reasoning, _charge(usage))
