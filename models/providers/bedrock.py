"""Amazon Bedrock's Converse API, with prompt caching for the models that have it."""

import math
import re
from typing import Any

from botocore.config import Config
from langchain_aws import ChatBedrockConverse
from langchain_core.runnables import Runnable

from ...settings import ModelSettings
from ..connection import Address
from ..wire import Outgoing
from .base import LangChainWire

_CACHES = re.compile(r"claude-(?!3-(haiku|sonnet|opus|5-sonnet))|amazon\.nova")


class BedrockWire(LangChainWire):
    dialect = "bedrock"
    tells_finish = True
    unused_settings = ("ca_bundle",)

    def _open(self, address: Address, model: ModelSettings) -> ChatBedrockConverse:
        proxy = model.proxy.get_secret_value() if model.proxy else None
        arguments: dict[str, Any] = {
            "model": model.model,
            "base_url": model.base_url,
            "default_headers": dict(address.extra_headers) or None,
            "additional_model_request_fields": model.extra_body or None,
            "config": Config(
                read_timeout=math.ceil(model.request_timeout or 60),
                retries={"total_max_attempts": 1},
                proxies=dict.fromkeys(("http", "https"), proxy) if proxy else None,
            ),
        }
        key: dict[str, Any] = {"bedrock_api_key": address.key} if address.key else {}
        return ChatBedrockConverse(**arguments | key | model.model_args)

    def _bound(self, outgoing: Outgoing) -> Runnable[Any, Any]:
        caches = _CACHES.search(self._settings.model or "")
        return self._with(
            max_tokens=outgoing.max_output,
            temperature=None if outgoing.temperature is None else min(outgoing.temperature, 1),
            # In its own form, since LangChain would rewrite the names inside OpenAI's.
            tools=[_tool(tool["function"]) for tool in outgoing.tools] or None,
            reasoning_effort=self._effort(outgoing),
            cache_control={"type": "ephemeral"} if caches else None,
        )


def _tool(function: dict[str, Any]) -> dict[str, Any]:
    schema = {"json": function["parameters"]}
    return {"toolSpec": {"name": function["name"], "description": function["description"], "inputSchema": schema}}
