"""OpenAI's chat completions, as compatible servers speak them, in a LangChain chat model.

It reads the stream itself. `ChatOpenAI` completes arguments that were cut off, drops fields that providers need back,
and with its SDK takes most of a second to import and many milliseconds to prepare a long request.
"""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

import httpx
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult

from ..settings import ModelSettings
from .chat import Tokens
from .connection import Address
from .deltas import Deltas
from .wire import ClientFault, Incoming, Outgoing, Rejection, Turn

# Google's documented stand-in for the signature of a call that another model made.
_FOREIGN_CALL = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}


class CompletionsWire:
    dialect = "completions"

    def __init__(self, http: httpx.AsyncClient, address: Address, model: ModelSettings, *, server: str) -> None:
        self.address = address
        self._http, self._model, self._server = http, model, server
        self._traced = ChatCompletions(model=model.model or "", cache=False)

    async def send(self, outgoing: Outgoing, incoming: Incoming) -> None:
        body = self._body(outgoing)
        shown = {name: body[name] for name in ("temperature", "tools", "response_format") if name in body}
        async with aclosing(self._chunks(body, incoming)) as chunks:
            async for _ in self._traced.astream(list(outgoing.transcript), exchange=_Exchange(chunks, shown)):
                pass

    def _body(self, outgoing: Outgoing) -> dict[str, Any]:
        quirks, effort = outgoing.quirks, self._model.reasoning_effort
        newer = "max_completion_tokens" in quirks
        body: dict[str, Any] = {
            "model": self._model.model,
            "stream": True,
            "stream_options": None if "no_stream_options" in quirks else {"include_usage": True},
            "max_completion_tokens" if newer and "max_tokens" not in quirks else "max_tokens": outgoing.max_output,
            "temperature": outgoing.temperature,
            "reasoning_effort": None if "no_reasoning_effort" in quirks else effort,
            "stop": list(outgoing.stop) or None,
        }
        if outgoing.grammar and self._server == "llama.cpp":
            body["grammar"] = outgoing.grammar
        elif outgoing.grammar and self._server == "vllm":
            body["structured_outputs"] = {"grammar": outgoing.grammar}
        elif outgoing.schema:
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": outgoing.schema},
            }
        if self.address.host == "openrouter.ai" and "claude" in body["model"]:  # other makers cache unasked
            body["cache_control"] = {"type": "ephemeral"}
        for name, value in self._model.extra_body.items():
            # The reply's length was reserved from the budget, so it can only be lowered.
            capped = name in ("max_tokens", "max_completion_tokens") and isinstance(value, int)
            body[name] = min(value, outgoing.max_output) if capped else value
        body |= {"tools": outgoing.tools or None, "messages": [_message(turn, quirks) for turn in outgoing.turns]}
        return {name: value for name, value in body.items() if value is not None}

    async def _chunks(self, body: dict[str, Any], incoming: Incoming) -> AsyncGenerator[AIMessageChunk, None]:
        deltas, silence = Deltas(incoming), self._model.request_timeout
        try:
            async with self._http.stream(
                "POST",
                f"{self.address.url}/chat/completions",
                params=self.address.query,
                content=json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace"),
                headers={"content-type": "application/json"} | self.address.headers,
                timeout=httpx.Timeout(silence, connect=min(silence or 20, 20)),
            ) as response:
                if not response.is_success:
                    await response.aread()
                    raise Rejection(response.status_code, body_of(response), response.headers)
                async with aclosing(_events(response)) as events:
                    while chunk := await _next_words(events, deltas, silence):
                        yield chunk
        except (httpx.HTTPError, TimeoutError) as error:
            if incoming.finish is None:  # after the last word, only the usage can be lost
                # The provider may be at work, and charge.
                incoming.begun |= isinstance(error, httpx.ReadTimeout | TimeoutError)
                raise network_rejection(error) from None
        if incoming.finish is None:
            raise Rejection(None, "the stream ended early")
        deltas.close()
        yield _last_chunk(incoming)


async def _next_words(events: AsyncIterator[Any], deltas: Deltas, silence: float | None) -> AIMessageChunk | None:
    """Comments and empty events keep a connection alive, but they are silence all the same."""
    async with asyncio.timeout(silence):
        async for event in events:
            if chunk := deltas.take(event):
                return chunk
    return None


def body_of(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        return response.text


def network_rejection(error: Exception) -> Rejection:
    if isinstance(error, httpx.LocalProtocolError):
        return ClientFault(error)
    if isinstance(error, httpx.TimeoutException | TimeoutError):
        return Rejection(None, "it timed out")
    return Rejection(None, str(error) or "the connection was lost")


async def _events(response: httpx.Response) -> AsyncGenerator[Any, None]:
    """Each event's JSON, and None for the end mark. Lines are split as bytes: U+2028 in a reply is no line end."""
    rest, other, streamed = b"", [], False
    async for data in response.aiter_bytes():
        *lines, rest = (rest + data).split(b"\n")
        for line in lines:
            if line.startswith((b"data:", b"error:")):
                streamed = True
                for event in _event(line):
                    yield event
            elif not streamed:
                other.append(line)
    if streamed:
        for event in _event(rest) if rest.startswith(b"data:") else ():
            yield event
    elif whole := b"\n".join([*other, rest]).strip():  # the server ignored `stream`
        if whole.startswith(b"<"):
            raise Rejection(404, "it sent a web page")
        for event in (*_event(b"data:" + whole), None):
            yield event


def _event(line: bytes) -> Iterator[Any]:
    kind, _, data = line.strip().partition(b":")
    if data.strip() == b"[DONE]":
        yield None
    elif data:
        try:
            value = json.loads(data.decode(errors="replace"))
        except ValueError:
            raise Rejection(None, "the stream was garbled") from None
        yield {"error": value} if kind == b"error" else value or {}


def _message(turn: Turn, quirks: frozenset[str]) -> Turn:
    if turn["role"] != "assistant":
        return {name: value for name, value in turn.items() if name != "status"} if "status" in turn else turn
    message: Turn = {"reasoning_content": ""} | turn if "fill_reasoning" in quirks else dict(turn)
    message |= message.pop("kept", {})
    extras = message.pop("call_extras", None) or ([_FOREIGN_CALL] if "fill_signature" in quirks else [])
    if extras and (calls := message.get("tool_calls")):
        message["tool_calls"] = [call | (extras[n] if n < len(extras) else {}) for n, call in enumerate(calls)]
    return message


def _last_chunk(incoming: Incoming) -> AIMessageChunk:
    tokens = incoming.tokens or Tokens()
    return AIMessageChunk(
        content="",
        usage_metadata={
            "input_tokens": tokens.input,
            "output_tokens": tokens.output,
            "total_tokens": tokens.input + tokens.output,
            "input_token_details": {"cache_read": tokens.cached},
            "output_token_details": {"reasoning": tokens.reasoning},
        },
        chunk_position="last",
    )


@dataclass(frozen=True)
class _Exchange:
    chunks: AsyncIterator[AIMessageChunk]
    parameters: dict[str, Any]


class ChatCompletions(BaseChatModel):
    """Shows an exchange to LangChain's callbacks, and so to LangGraph's `messages` stream and to LangSmith."""

    model: str

    @property
    def _llm_type(self) -> str:
        return "openai-chat"

    def _get_invocation_params(self, stop: list[str] | None = None, **kwargs: Any) -> dict[str, Any]:
        return {"_type": self._llm_type, "model": self.model, **kwargs["exchange"].parameters}

    async def _astream(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **kwargs: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        async for chunk in kwargs["exchange"].chunks:
            yield ChatGenerationChunk(message=chunk)

    def _generate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        raise NotImplementedError("This model only streams; use `astream`.")
