"""Gemini, at Google's own API and on Vertex AI. It caches a repeated start of a request by itself."""

import re
from typing import Any

from google.genai import Client
from google.genai.types import FunctionDeclaration, HttpOptions, Tool
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.runnables import Runnable
from langchain_google_genai import ChatGoogleGenerativeAI

from ...settings import ModelSettings
from ..connection import Address
from ..wire import Finish, Outgoing, Rejection, Turn
from .base import LangChainWire

_SIGNATURES = "__gemini_function_call_thought_signatures__"  # where LangChain keeps them, by the call's id
_MADE_UP_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")  # LangChain's, for a call that came with none
_ACCOUNT = ("project", "location", "credentials")


class _Gemini(ChatGoogleGenerativeAI):
    def _prepare_request(self, messages: list[BaseMessage], **options: Any) -> dict[str, Any]:
        """Gemini pairs a result with its call by the id that it gave. LangChain leaves the ids out."""
        request = super()._prepare_request(messages, **options)
        replies = (message for message in messages if isinstance(message, AIMessage))
        ids = [reply.additional_kwargs["ids"].get(call["id"]) for reply in replies for call in reply.tool_calls]
        parts = [part for content in request["contents"] for part in content.parts]
        for kind in ("function_call", "function_response"):
            for each, id in zip(filter(None, (getattr(part, kind) for part in parts)), ids, strict=True):
                each.id = id
        return request


class GoogleWire(LangChainWire):
    dialect = "google"
    thinking_blocks = ("thinking",)
    tells_finish = True
    unused_settings = ()

    def _open(self, address: Address, model: ModelSettings) -> ChatGoogleGenerativeAI:
        vertex, url = address.provider == "vertex", re.sub(r"/v1(beta)?$", "", address.url)
        # With a client of ours, the SDK does not turn to aiohttp, where it repeats a failed request unseen.
        options = HttpOptions(headers=dict(address.extra_headers), httpx_async_client=self._client())
        options.base_url = url if model.base_url or not vertex else None
        options.api_version = model.api_version or (None if vertex else "v1beta")  # `v1` has no preview models
        account: dict[str, Any] = {"vertexai": vertex, "api_key": address.key or (None if vertex else "none")}
        account |= {name: value for name, value in model.model_args.items() if name in _ACCOUNT}
        arguments: dict[str, Any] = {"model": model.model, "use_interactions_api": False, "base_url": options.base_url}
        chat = _Gemini(**arguments | account | model.model_args)
        chat.client = Client(**account, http_options=options)
        return chat

    def _bound(self, outgoing: Outgoing) -> Runnable[Any, Any]:
        extra = self._settings.extra_body
        # `parameters` takes a subset of JSON Schema in which an object is closed, so open ones come back as `{}`.
        declarations = [
            FunctionDeclaration(name=f["name"], description=f["description"], parameters_json_schema=f["parameters"])
            for f in (tool["function"] for tool in outgoing.tools)
        ]
        return self._with(
            max_output_tokens=outgoing.max_output,
            temperature=outgoing.temperature,
            tools=[Tool(function_declarations=declarations)] if declarations else None,
            response_mime_type="application/json" if outgoing.schema else None,
            response_json_schema=outgoing.schema,
            reasoning_effort=self._effort(outgoing),
            include_thoughts=None if "no_reasoning_effort" in outgoing.quirks else True,
            automatic_function_calling={"disable": True},
            max_retries=1,  # it counts attempts
            http_options={"extra_body": extra} if extra else None,
        )

    def _finish(self, whole: AIMessageChunk) -> Finish:
        if reason := (whole.response_metadata.get("prompt_feedback") or {}).get("block_reason"):
            raise Rejection(400, f"its content filter blocked the request: {getattr(reason, 'name', reason)}")
        return super()._finish(whole)

    def _kept(self, whole: AIMessageChunk) -> dict[str, Any]:
        """Summaries of thought need not go back, unless they are signed. Signatures and ids are kept by position."""
        layout = super()._kept(whole).get("layout", ())
        signed, ids = (
            whole.additional_kwargs.get(_SIGNATURES, {}),
            [call["id"] or "" for call in whole.tool_call_chunks],
        )
        kept = {
            "layout": [block for block in layout if "signature" in block or "extras" in block],
            "signatures": [signed.get(id) for id in ids],
            "ids": [None if _MADE_UP_ID.fullmatch(id) else id for id in ids],
        }
        return {name: values for name, values in kept.items() if any(values)}

    def _reply(self, turn: Turn) -> AIMessage:
        message = super()._reply(turn)
        for ours, theirs in (("signatures", _SIGNATURES), ("ids", "ids")):
            pairs = zip(message.tool_calls, turn.get("kept", {}).get(ours, ()), strict=False)
            message.additional_kwargs[theirs] = {call["id"]: value for call, value in pairs if value}
        return message
