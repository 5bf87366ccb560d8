"""Which settings stay with a thread, and how a run's options are laid over the rest."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from pydantic import ValidationError

from ..errors import UsageError
from ..settings import Endpoint, Options, Settings

# Secrets, what may hold one, and what belongs to the machine or the user and not to one thread.
_NEVER_KEPT = {
    *Endpoint.model_fields,
    *("proxy", "extra_body", "model_args", "models", "embeddings", "web", "notify_to", "notify_users"),
    *("home", "cache", "llama_server", "daily_budget", "monthly_budget", "resource_budget", "unattended"),
}


def kept(settings: Settings) -> dict[str, Any]:
    """Every option, and whatever else was set and is safe to store."""
    names = {*Options.model_fields, *settings.model_fields_set, "workspace"} - _NEVER_KEPT
    values = settings.model_dump(mode="json", include=names, exclude_none=True)
    if "sandbox" in values:  # its defaults must not stand in the way of a wall that is added later
        values["sandbox"] = settings.sandbox.model_dump(mode="json", exclude_unset=True)
    if settings.web.allow_hosts:  # or a run that was detached with them would stop to ask
        values["web"] = {"allow_hosts": settings.web.allow_hosts}
    address = urlsplit(settings.base_url or "")
    return values | (
        {"base_url": settings.base_url} if address.netloc and "@" not in address.netloc and not address.query else {}
    )


def resumed(stored: Mapping[str, Any], current: Settings) -> dict[str, Any]:
    """The thread's settings. Its address counts only where none is set now, since the key is today's."""
    has_endpoint = current.base_url or current.provider
    return {name: value for name, value in stored.items() if not (name == "base_url" and has_endpoint)}


def with_options(settings: Settings, given: Mapping[str, Any]) -> Settings:
    """`settings` with the options among `given`. Nothing else in it can change a setting."""
    try:
        options = Options.model_validate({name: given[name] for name in Options.model_fields if name in given})
    except ValidationError as error:
        problem = error.errors()[0]
        raise UsageError(f"The option `{problem['loc'][0]}` is wrong: {problem['msg'].lower()}.") from None
    return settings.model_copy(update={name: getattr(options, name) for name in options.model_fields_set})
