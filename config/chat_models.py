"""Gives names to LangChain chat models that a program passes as objects, since settings are stored as text."""

from collections.abc import Mapping
from typing import Any

from ..errors import UsageError
from ..settings import GIVEN

_ROLES = ("model", "verifier_model", "utility_model", "subordinate_model", "fallback")


def name_chat_models(flags: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The flags with a name in the place of each chat model, and the models by those names."""
    named, models = dict(flags), {}
    for role in _ROLES:
        if not hasattr(chat := flags.get(role), "astream"):
            continue
        from langchain_core.language_models import BaseChatModel

        if not isinstance(chat, BaseChatModel):
            raise UsageError(f"`{role}` must be the chat model itself, without `bind`, `with_retry` or a chain.")
        known = (getattr(chat, field, None) for field in ("model_name", "model", "model_id", "deployment_name"))
        name = GIVEN + next((each for each in known if each and isinstance(each, str)), type(chat).__name__)
        named[role] = name if models.get(name, chat) is chat else f"{name}#{role}"
        models[named[role]] = chat
    return named, models
