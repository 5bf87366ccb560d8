"""A wire over any LangChain chat model. It reads raw chunks, since LangChain completes arguments that were cut off."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import aclosing
from decimal import Decimal
from typing import Any, ClassVar, cast

import httpx2
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.messages.tool import tool_call_chunk
from langchain_core.runnables import Runnable

from ...settings import ModelSettings
from ..chat import Tokens
from ..connection import Address, client_options
from ..discovery import Facts
from ..wire import FINISHES, Finish, Incoming, NativeCall, Outgoing, Rejection, StreamError, Turn
from .errors import TIMED_OUT, rejection_for
from .opening import missing_extra

Block = dict[str, Any]
_LIMIT_FIELDS = ("max_tokens", "max_output_tokens", "max_completion_tokens", "num_predict", "max_new_tokens")
_RAW_FINISHES = ("finish_reason", "stop_reason", "stopReason", "done_reason")


class LangChainWire:
    """Uses only what all chat models share. Making one blocks: it reads certificates and builds an SDK's client."""

    dialect = "langchain"
    thinking_blocks: ClassVar[tuple[str, ...]] = ("thinking", "redacted_thinking", "reasoning", "reasoning_content")
    """The types of content block that go back to the provider unchanged."""
    tells_finish: ClassVar[bool] = False
    """Whether a whole reply always says why it ended."""
    unused_settings: ClassVar[tuple[str, ...]] = ("headers", "proxy", "ca_bundle", "extra_body")

    def __init__(self, address: Address, model: ModelSettings, chat: BaseChatModel | None = None) -> None:
        """`chat` is the user's own model. Without it, one is made from the settings."""
        self._settings, self._address = model, address
        self._http: httpx2.AsyncClient | None = None
        self._chat = chat or self._open(address, model)
        if self._chat.output_version == "v1":  # a provider's own blocks are the ones that can go back to it
            self._chat = self._chat.model_copy(update={"output_version": None})

    @property
    def facts(self) -> Facts:
        """What the model's package says of it."""
        profile, limit = self._chat.profile or {}, self._limit_field()
        binds = type(self._chat).bind_tools is not BaseChatModel.bind_tools
        return Facts(
            window=profile.get("max_input_tokens"),
            max_output=(getattr(self._chat, limit) if limit else None) or profile.get("max_output_tokens"),
            tools=binds and profile.get("tool_calling"),
            vision=profile.get("image_inputs"),
        )

    async def close(self) -> None:
        if self._http:
            await self._http.aclose()

    async def send(self, outgoing: Outgoing, incoming: Incoming) -> None:
        chunks: list[AIMessageChunk] = []
        try:
            stream = self._bound(outgoing).astream(self._messages(outgoing.turns), stop=list(outgoing.stop) or None)
            async with aclosing(cast(Any, stream)):
                while chunk := await self._next(stream):
                    chunks.append(chunk)
                    _take(chunk, incoming)
        except Exception as error:  # each SDK has errors of its own, and LangChain wraps them in more
            rejection = rejection_for(error)
            incoming.begun |= rejection.body == TIMED_OUT  # the provider may be at work, and charge
            raise rejection from None
        finally:
            whole = cast(AIMessageChunk, chunks[0] + chunks[1:]) if chunks else AIMessageChunk(content="")
            incoming.tokens = self._tokens(whole)
            incoming.calls = [
                NativeCall(c["id"] or "", c["name"] or "", c["args"] or "") for c in whole.tool_call_chunks
            ]
        incoming.finish, incoming.kept = self._finish(whole), self._kept(whole)

    def _open(self, address: Address, model: ModelSettings) -> BaseChatModel:
        try:
            from langchain.chat_models import init_chat_model
        except ImportError:
            raise missing_extra(model.model, "langchain") from None
        given = {"api_key": address.key, "base_url": model.base_url}
        arguments = {name: value for name, value in given.items() if value} | model.model_args
        return init_chat_model(model.model or "", model_provider=address.provider, **arguments)

    def _client(self) -> httpx2.AsyncClient:
        """An HTTP client with the user's proxy and authorities, which closes with the wire."""
        options = client_options(self._settings, self._address)
        self._http = httpx2.AsyncClient(**options, timeout=self._settings.request_timeout)
        return self._http

    def _bound(self, outgoing: Outgoing) -> Runnable[Any, Any]:
        """The model, set for this request. Packages name the reply's limit differently, and not all take it by call."""
        wanted = {self._limit_field(): outgoing.max_output, "temperature": outgoing.temperature}
        wanted["reasoning_effort"] = self._effort(outgoing)
        wanted["stream_usage"] = "no_stream_options" not in outgoing.quirks  # off by default at a custom address
        fields = type(self._chat).model_fields
        chat = self._chat.model_copy(update={k: v for k, v in wanted.items() if k in fields and v is not None})
        return chat.bind_tools(outgoing.tools) if outgoing.tools else chat

    def _with(self, **options: Any) -> Runnable[Any, Any]:
        return self._chat.bind(**{name: value for name, value in options.items() if value is not None})

    def _limit_field(self) -> str:
        return next((name for name in _LIMIT_FIELDS if name in type(self._chat).model_fields), "")

    async def _next(self, stream: Any) -> AIMessageChunk | None:
        async with asyncio.timeout(self._settings.request_timeout):
            message = await anext(stream, None)
        return message if message is None or isinstance(message, AIMessageChunk) else _as_chunk(message)

    def _effort(self, outgoing: Outgoing) -> str | None:
        return None if "no_reasoning_effort" in outgoing.quirks else self._settings.reasoning_effort

    def _messages(self, turns: list[Turn]) -> list[BaseMessage]:
        messages: list[BaseMessage] = []
        for turn in turns:
            if turn["role"] == "assistant":
                messages.append(self._reply(turn))
            elif turn["role"] == "tool":
                status = turn.get("status", "success")
                messages.append(ToolMessage(turn["content"], tool_call_id=turn["tool_call_id"], status=status))
            else:
                messages.append((SystemMessage if turn["role"] == "system" else HumanMessage)(turn["content"]))
        return messages

    def _reply(self, turn: Turn) -> AIMessage:
        calls = [
            {"id": call["id"], "name": call["function"]["name"], "args": json.loads(call["function"]["arguments"])}
            for call in turn.get("tool_calls", ())
        ]
        kept = turn.get("kept", {})
        layout, notes = kept.get("layout", []), dict(kept.get("notes", {}))
        if not layout:
            return AIMessage(turn["content"], tool_calls=calls, additional_kwargs=notes)
        if not any(block["type"] == "text" for block in layout):
            thinking = sum(block["type"] in self.thinking_blocks for block in layout)
            layout = [*layout[:thinking], {"type": "text"}, *layout[thinking:]]
        content: list[Any] = []
        unplaced = iter(calls)
        for block in layout:
            if block["type"] == "text":
                content += [block | {"text": turn["content"]}] if turn["content"] else []
            elif block["type"] != "tool_use":
                content.append(dict(block))
            elif call := next(unplaced, None):
                content.append(block | {"id": call["id"], "name": call["name"], "input": call["args"]})
        return AIMessage(content, tool_calls=calls, additional_kwargs=notes)

    def _kept(self, whole: AIMessageChunk) -> dict[str, Any]:
        """The thinking, and a mark in the place of the text and of each call, which the transcript already holds."""
        layout: list[Block] = []
        text: Block = {"type": "text"}
        for block in _blocks(whole):
            if block["type"] in self.thinking_blocks and _is_json(block):
                layout.append({key: value for key, value in block.items() if key != "index"})
            elif block["type"] == "tool_use":
                layout.append({"type": "tool_use"})
            elif block["type"] == "text":
                text.update({key: block[key] for key in ("extras", "phase") if key in block})
                layout += [] if text in layout else [text]
        notes = {k: v for k, v in whole.additional_kwargs.items() if k.startswith("reasoning_") and _is_json(v)}
        kept = {"layout": layout} if any(len(block) > 1 for block in layout) else {}
        return kept | ({"notes": notes} if notes else {})

    def _finish(self, whole: AIMessageChunk) -> Finish:
        told = whole.response_metadata
        raw = next((str(told[name]).lower() for name in _RAW_FINISHES if told.get(name)), "")
        usual = told.get("normalized_finish_reason") or ""
        if any(block["type"] == "refusal" for block in _blocks(whole)):
            return "filtered"
        if finish := FINISHES.get(usual) or FINISHES.get(raw):
            return finish
        if usual in ("error", "context_exceeded"):
            raise StreamError(f"it gave up on the reply ({raw or usual})")
        if self.tells_finish and not usual:
            raise Rejection(None, "the stream ended early")
        return "stop" if usual in ("", "stop", "tool_call") else "length"

    def _tokens(self, whole: AIMessageChunk) -> Tokens | None:
        if not (usage := whole.usage_metadata) or not usage["input_tokens"]:
            return None
        given, made = usage.get("input_token_details", {}), usage.get("output_token_details", {})
        written = sum(cast(int, n or 0) for key, n in given.items() if key.startswith(("cache_creation", "ephemeral")))
        cached, reasoning = given.get("cache_read") or 0, made.get("reasoning") or 0
        return Tokens(usage["input_tokens"], usage["output_tokens"], cached, written, reasoning, _charge(whole))


def _charge(whole: AIMessageChunk) -> Decimal | None:
    """OpenRouter's package gives `cost`. With the user's own key that is only a fee, on top of the maker's price."""
    told = whole.response_metadata
    amounts = (told.get("cost"), (told.get("cost_details") or {}).get("upstream_inference_cost"))
    cost, upstream = (Decimal(str(n if isinstance(n, int | float) and 0 < n < 1e6 else 0)) for n in amounts)
    return (cost + upstream if upstream > cost else cost) or None


def _as_chunk(message: AIMessage) -> AIMessageChunk:
    """The reply of a model that does not stream."""
    calls = [(call["name"], json.dumps(call["args"]), call["id"]) for call in message.tool_calls]
    calls += [(call["name"], call["args"], call["id"]) for call in message.invalid_tool_calls]
    return AIMessageChunk(
        content=message.content,
        additional_kwargs=message.additional_kwargs,
        response_metadata=message.response_metadata,
        usage_metadata=message.usage_metadata,
        tool_call_chunks=[tool_call_chunk(name=name, args=args, id=id) for name, args, id in calls],
    )


def _is_json(value: object) -> bool:
    try:
        return bool(json.dumps(value))
    except TypeError:  # such as Bedrock's redacted thinking, which is bytes
        return False


def _blocks(chunk: AIMessageChunk) -> Iterator[Block]:
    for block in [chunk.content] if isinstance(chunk.content, str) else chunk.content:
        yield {"type": "text", "text": block} if isinstance(block, str) else {"type": ""} | block


def _take(chunk: AIMessageChunk, incoming: Incoming) -> None:
    incoming.begun = True
    for call in chunk.tool_call_chunks:
        incoming.add_call(call["index"], (call["name"] or "") + (call["args"] or ""))
    incoming.add("reasoning", chunk.additional_kwargs.get("reasoning_content") or "")
    for block in _blocks(chunk):
        incoming.add("text", block.get("text") or block.get("refusal") or "")
        thought = block.get("thinking") or block.get("reasoning") or block.get("reasoning_content")
        parts = [thought] if isinstance(thought, str | dict) else thought or block.get("summary", ())
        incoming.add("reasoning", "".join(part if isinstance(part, str) else part.get("text", "") for part in parts))
