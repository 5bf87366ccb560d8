"""OpenAI's and Azure's own endpoints: chat completions, and the Responses API that reasoning models need for tools."""

import re
from typing import Any
from urllib.parse import quote

from langchain_core.runnables import Runnable
from langchain_openai import AzureChatOpenAI, ChatOpenAI
from langchain_openai.chat_models.base import BaseChatOpenAI

from ...settings import ModelSettings
from ..connection import Address
from ..wire import Outgoing
from .base import LangChainWire

_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")  # the budget has reserved the reply's length


def _azure_root(url: str) -> str:
    return re.sub(r"/deployments/.*", "", url).removesuffix("/openai")


def _deployment_url(address: Address, name: str) -> str | None:
    """The deployment's own address, unless Azure's v1 API is meant."""
    if "/deployments/" in address.url:
        return address.url
    dated = "api-version" in address.query and not address.url.endswith("/v1")
    return f"{_azure_root(address.url)}/openai/deployments/{quote(name)}" if dated else None


class OpenAIWire(LangChainWire):
    dialect = "openai"
    tells_finish = True
    unused_settings = ()

    def _open(self, address: Address, model: ModelSettings) -> BaseChatOpenAI:
        arguments: dict[str, Any] = self._arguments(address, model) | {"use_responses_api": False}
        arguments["default_query"] = dict(address.query) or None
        if address.provider == "azure" and (url := _deployment_url(address, model.model or "")):
            arguments["base_url"] = url
            # Azure's class always sends an `api-key`, which must not go beside a token of the user's.
            if (version := address.query.get("api-version")) and "authorization" not in address.headers:
                arguments |= {"api_version": version, "azure_endpoint": None, "validate_base_url": False}
                return AzureChatOpenAI(**arguments | model.model_args)
        return ChatOpenAI(**arguments | model.model_args)

    def _arguments(self, address: Address, model: ModelSettings) -> dict[str, Any]:
        azure, url = address.provider == "azure", address.url
        return {
            "model": (azure and url.partition("/deployments/")[2].partition("/")[0]) or model.model,
            "base_url": f"{_azure_root(url)}/openai/v1" if azure and not url.endswith("/v1") else url,
            "api_key": address.key or "none",
            "default_headers": address.headers if azure else dict(address.extra_headers),
            "http_async_client": self._client(),
            "openai_proxy": None,
            "timeout": model.request_timeout,
            "max_retries": 0,
            "stream_chunk_timeout": None,
        }

    def _extra_body(self) -> dict[str, Any]:
        return {name: value for name, value in self._settings.extra_body.items() if name not in _LIMITS}

    def _bound(self, outgoing: Outgoing) -> Runnable[Any, Any]:
        # As arguments, LangChain would rename the limit, and have the SDK parse the reply and insist on strict tools.
        body = {"max_tokens" if "max_tokens" in outgoing.quirks else "max_completion_tokens": outgoing.max_output}
        shape = {"type": "json_schema", "json_schema": {"name": "reply", "schema": outgoing.schema}}
        return self._with(
            temperature=outgoing.temperature,
            tools=outgoing.tools or None,
            reasoning_effort=self._effort(outgoing),
            stream_usage="no_stream_options" not in outgoing.quirks,
            extra_body=body | ({"response_format": shape} if outgoing.schema else {}) | self._extra_body(),
        )


class ResponsesWire(OpenAIWire):
    """Nothing is stored at the provider: the reasoning comes back, encrypted."""

    dialect = "responses"
    thinking_blocks = ("reasoning",)

    def _open(self, address: Address, model: ModelSettings) -> BaseChatOpenAI:
        arguments: dict[str, Any] = self._arguments(address, model) | {
            "use_responses_api": True,
            "output_version": "responses/v1",
            "store": False,
            "include": ["reasoning.encrypted_content"],
        }
        chat = ChatOpenAI(**arguments | model.model_args)
        _ = chat.root_async_client.responses  # the SDK imports it on first use
        return chat

    def _bound(self, outgoing: Outgoing) -> Runnable[Any, Any]:
        reasoning = {"effort": self._effort(outgoing), "summary": None if "no_summary" in outgoing.quirks else "auto"}
        shape = {"type": "json_schema", "name": "reply", "schema": outgoing.schema, "strict": False}
        return self._with(
            max_completion_tokens=max(16, outgoing.max_output),
            temperature=outgoing.temperature,
            # Strict is this API's default, and would close open objects and make every argument required.
            tools=[{"type": "function", **tool["function"], "strict": False} for tool in outgoing.tools] or None,
            reasoning={key: value for key, value in reasoning.items() if value} or None,
            text={"format": shape} if outgoing.schema else None,
            extra_body=self._extra_body() or None,
        )
