"""Anthropic's Messages API, with prompt caching and thinking blocks."""

import json
from typing import Any

from langchain_anthropic import ChatAnthropic
from langchain_anthropic.chat_models import convert_to_anthropic_tool
from langchain_core.messages import AIMessageChunk, BaseMessage, SystemMessage
from langchain_core.runnables import Runnable

from ...settings import ModelSettings
from ..chat import Tokens
from ..connection import Address
from ..wire import Outgoing, Turn
from .base import LangChainWire

_CACHE = {"type": "ephemeral"}
_LEAST_THINKING = 1024
_THINKING_SHARE = {"minimal": 0.1, "low": 0.2, "medium": 0.5}


class _Claude(ChatAnthropic):
    def _make_message_chunk_from_anthropic_event(self, event: Any, **options: Any) -> Any:
        """Input is counted in the first event. LangChain reads only the last, which need not repeat it."""
        chunk, block = super()._make_message_chunk_from_anthropic_event(event, **options)
        if chunk is not None and event.type in ("message_start", "message_delta"):
            usage = event.message.usage if event.type == "message_start" else event.usage
            chunk.response_metadata["counts"] = [usage.model_dump(exclude_none=True)] if usage else []
        return chunk, block


class AnthropicWire(LangChainWire):
    dialect = "anthropic"
    thinking_blocks = ("thinking", "redacted_thinking")
    tells_finish = True
    unused_settings = ()

    def _open(self, address: Address, model: ModelSettings) -> ChatAnthropic:
        arguments: dict[str, Any] = {
            "model": model.model,
            "base_url": address.root,
            "api_key": address.key or "none",
            "default_headers": dict(address.extra_headers),
            "http_async_client": self._client(),
            "max_retries": 0,
            "stream_chunk_timeout": None,
        }
        chat = _Claude(**arguments | model.model_args)
        _ = chat._async_client.messages  # the SDK imports and reads files on first use
        return chat

    def _bound(self, outgoing: Outgoing) -> Runnable[Any, Any]:
        extra = dict(self._settings.extra_body)
        extra.pop("max_tokens", None)
        thinking = {"thinking": extra.pop("thinking")} if "thinking" in extra else self._thinking(outgoing)
        # Its schemas cannot hold an open object, such as a call's arguments.
        closed = outgoing.schema and '"additionalProperties": true' not in json.dumps(outgoing.schema)
        return self._with(
            max_tokens=outgoing.max_output,
            temperature=None if thinking or outgoing.temperature is None else min(outgoing.temperature, 1),
            tools=[convert_to_anthropic_tool(tool) for tool in outgoing.tools] or None,
            response_format={"type": "json_schema", "json_schema": {"schema": outgoing.schema}} if closed else None,
            cache_control=_CACHE,  # a breakpoint that moves with the end of the transcript
            extra_body=extra or None,
            **thinking,
        )

    def _thinking(self, outgoing: Outgoing) -> dict[str, Any]:
        """Newer models take an effort. Older ones take a number of tokens, which must be under the reply's limit."""
        if (effort := self._effort(outgoing)) in (None, "none"):
            return {}
        if (self._chat.profile or {}).get("reasoning_effort_levels"):
            return {"reasoning_effort": effort}
        budget = max(_LEAST_THINKING, int(outgoing.max_output * _THINKING_SHARE.get(effort, 0.75)))
        return {"thinking": {"type": "enabled", "budget_tokens": budget}} if budget < outgoing.max_output else {}

    def _messages(self, turns: list[Turn]) -> list[BaseMessage]:
        """A second breakpoint, after the tools and the system prompt, serves other agents and outlives compaction."""
        messages = super()._messages(turns)
        if messages and messages[0].type == "system":
            messages[0] = SystemMessage([{"type": "text", "text": messages[0].text, "cache_control": _CACHE}])
        return messages

    def _tokens(self, whole: AIMessageChunk) -> Tokens | None:
        counts = {key: n for usage in whole.response_metadata.get("counts", ()) for key, n in usage.items() if n}
        cached, written = counts.get("cache_read_input_tokens", 0), counts.get("cache_creation_input_tokens", 0)
        given = counts.get("input_tokens", 0) + cached + written
        return Tokens(given, counts.get("output_tokens", 0), cached, written) if given else super()._tokens(whole)
