"""Chooses the wire for a provider or for the user's own chat model, and imports its package."""

import importlib
from typing import TYPE_CHECKING

from langchain_core.language_models import BaseChatModel

from ...errors import RetinueError
from ...settings import ModelSettings
from ..chat import ModelRefused
from ..connection import Address

if TYPE_CHECKING:
    from .base import LangChainWire

# An API's module and class. The module has the name of the extra that it needs.
_WIRES = {
    "anthropic": ("anthropic", "AnthropicWire"),
    "azure": ("openai", "OpenAIWire"),
    "bedrock": ("bedrock", "BedrockWire"),
    "google": ("google", "GoogleWire"),
    "openai": ("openai", "OpenAIWire"),
    "responses": ("openai", "ResponsesWire"),
    "vertex": ("google", "GoogleWire"),
}
# These need more than all chat models share: prompt caching, or their own form of tools.
_CLASSES = {"ChatAnthropic": "anthropic", "ChatBedrockConverse": "bedrock", "ChatGoogleGenerativeAI": "google"}


def open_wire(api: str, address: Address, model: ModelSettings, chat: BaseChatModel | None = None) -> "LangChainWire":
    """Blocks."""
    api = _CLASSES.get(type(chat).__name__, api)
    module, name = _WIRES.get(api, ("base", "LangChainWire"))
    try:
        kind = getattr(importlib.import_module(f"{__package__}.{module}"), name)
    except ImportError:
        raise missing_extra(model.model, module) from None
    try:
        return kind(address, model, chat)
    except RetinueError:
        raise
    except Exception as error:  # a missing package, key or region; each package has errors of its own
        raise ModelRefused(f"{model.model} cannot be set up: {address.masked(_reason(error))}.") from None


def missing_extra(model: str | None, extra: str) -> ModelRefused:
    return ModelRefused(f'{model} needs the `{extra}` extra; run `pip install ".[{extra}]"` in Retinue\'s folder.')


def _reason(error: Exception) -> str:
    """Pydantic's own text repeats the arguments, which hold keys."""
    problems = getattr(error, "errors", None)
    text = "; ".join(problem["msg"] for problem in problems()) if problems else str(error)
    return " ".join(text.removeprefix("Value error, ").split())[:400].rstrip(".")
