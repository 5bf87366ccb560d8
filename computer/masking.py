"""Keeps the values of secrets and model keys out of whatever is shown or stored."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from ..settings import Settings, key_variable
from .host.masks import Masks

SHORTEST_SECRET = 4
_SHORTEST_KEY = 8  # local servers take words such as `ollama` for a key
_KEY_VARIABLES = re.compile(
    r"(OPENAI|AZURE_OPENAI|ANTHROPIC|GOOGLE|GEMINI|OPENROUTER|LANGSMITH|LANGCHAIN|TAVILY|SERPAPI|RETINUE\w*)_API_KEY"
)
_CREDENTIAL_HEADERS = re.compile("auth|key|token|secret|cookie", re.IGNORECASE)
_CREDENTIAL_ARGUMENTS = re.compile("(key|token|secret|password)$", re.IGNORECASE)
_PASSWORD_IN_ADDRESS = re.compile(r"://[^/:@\s]*:([^/\s]+)@")


class Mask:
    """Replaces each value with `[secret:NAME]`, also where it was quoted for JSON or for an address."""

    def __init__(self, settings: Settings) -> None:
        named = [(name, settings.environment.get(name, "").strip()) for name in settings.secrets]
        values = [(name, value) for name, value in _credentials(settings) if len(value) >= _SHORTEST_KEY]
        values += [(name, value) for name, value in named if len(value) >= SHORTEST_SECRET]
        self.labels = {
            form: f"[secret:{name}]"
            for name, value in values
            for form in (value, json.dumps(value)[1:-1], quote(value, safe="", errors="replace"))
        }
        self._masks = Masks(self.labels)

    def __call__(self, text: str) -> str:
        return self._masks.in_text(text)

    def within(self, value: Any) -> Any:
        """A copy of anything that JSON can hold, with each text masked and made valid Unicode."""
        if isinstance(value, str):
            return self(value if value.isascii() else value.encode(errors="replace").decode())
        if isinstance(value, dict):
            return {key: self.within(each) for key, each in value.items()}
        return [self.within(each) for each in value] if isinstance(value, list | tuple) else value


def model_keys(settings: Settings) -> dict[str, str]:
    """The keys that code must never see, each with its name."""
    endpoints = [settings, *settings.models.values()]
    variables = {endpoint.api_key_env for endpoint in (*endpoints, settings.embeddings)}
    names = [settings.verifier_model, settings.utility_model, settings.subordinate_model, *settings.models]
    names += [name for each in endpoints for name in (each.model, each.fallback, f"{each.provider}:")]
    variables |= {key_variable(name.partition(":")[0]) for name in names if name and ":" in name}
    keys = {endpoint.api_key.get_secret_value(): "api_key" for endpoint in endpoints if endpoint.api_key}
    for endpoint in endpoints:
        for name, value in endpoint.headers.items():
            if _CREDENTIAL_HEADERS.search(name):
                keys[value.get_secret_value().strip().rpartition(" ")[2]] = name
        for name, value in endpoint.model_args.items():
            if isinstance(value, str) and _CREDENTIAL_ARGUMENTS.search(name):
                keys[value] = name
    for name, value in settings.environment.items():
        if name in variables or _KEY_VARIABLES.fullmatch(name):
            keys[value] = name
    return {value.strip(): name for value, name in keys.items() if len(value.strip()) >= _SHORTEST_KEY}


def _credentials(settings: Settings) -> Iterator[tuple[str, str]]:
    yield from ((name, value) for value, name in model_keys(settings).items())
    addresses = [(name, value) for name, value in settings.environment.items() if re.search("(?i)proxy|index", name)]
    addresses += [
        ("proxy", each.proxy.get_secret_value()) for each in (settings, *settings.models.values()) if each.proxy
    ]
    told = [each.get_secret_value().strip() for each in settings.notify_to]
    yield from (("notify_to", address) for address in told)
    addresses += [("notify_to", address) for address in told]
    yield from ((name, password) for name, value in addresses for password in _PASSWORD_IN_ADDRESS.findall(value))
