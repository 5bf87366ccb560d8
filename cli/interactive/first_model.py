"""Offers a key, a server on this machine or the embedded model, when no model is set."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

import httpx

from ...config.editing import ConfigFile
from ...errors import RetinueError
from ...models.catalog import Models
from ...models.connection import Address
from ...models.discovery import Survey
from ...models.embedded.weights import DEFAULT
from ...models.wire import Rejection
from ...settings import Settings
from ..terminal_text import printable
from .prompt import Prompt
from .screen import Screen

_KEYS = {"openai": "OpenAI", "anthropic": "Anthropic", "google": "Google"}
_DOWNLOAD = "2.5 GB"
_LOCAL_MODELS = 4
_PROBE_SECONDS = 2


async def choose_model(prompt: Prompt, screen: Screen, settings: Settings, models: Models) -> bool:
    """Store the user's choice in `config.toml`. Returns whether they made one."""
    local = (await _local_models(settings, models))[:_LOCAL_MODELS]
    options: list[tuple[str, dict[str, str]]] = [
        *local,
        *((f"An API key from {name}", {"provider": provider, "api_key": ""}) for provider, name in _KEYS.items()),
        ("Another OpenAI-compatible address, such as OpenRouter", {"base_url": "", "model": "", "api_key": ""}),
        (f"{DEFAULT.partition('/')[2]} on this CPU: {_DOWNLOAD} to download, for simple tasks", {}),
    ]
    screen.say("No model is set. Which shall Retinue use?", "bold")
    labels = [printable(label) for label, _ in options]
    while isinstance(index := await prompt.choose(labels, "Press a number; Esc leaves"), int):
        if (values := await _filled(prompt, options[index][1])) is None:
            continue
        file = ConfigFile(settings.home)
        for name, value in values.items():  # the key comes last, so that it is never paired with another address
            await asyncio.to_thread(file.set, name, value)
        saved = f"Saved in {file.path}; `retinue config` changes it."
        screen.say(saved if values else "It is downloaded with your first goal.", "dim")
        return True
    return False


async def _filled(prompt: Prompt, wanted: Mapping[str, str]) -> dict[str, str] | None:
    """Ask for the values that are empty. Only another address can do without a model's name or a key."""
    optional = "; Enter for none" if "base_url" in wanted else ""
    hints = {
        "base_url": "The address, such as https://openrouter.ai/api/v1",
        "model": "The model's name; Enter for the first that it lists",
        "api_key": f"Paste the key{optional}",
    }
    values = {}
    for name, value in wanted.items():
        if (given := value or await prompt.follow_up(hints[name], secret=name == "api_key")) is None:
            return None
        if given.strip():
            values[name] = given.strip()
        elif name == "base_url" or not optional:
            return None
    return values


async def _local_models(settings: Settings, models: Models) -> list[tuple[str, dict[str, str]]]:
    async def served_at(url: str) -> list[tuple[str, dict[str, str]]]:
        with suppress(Rejection, RetinueError, TimeoutError, httpx.InvalidURL):
            async with asyncio.timeout(_PROBE_SECONDS):
                await (survey := Survey(http, Address("openai", url.rstrip("/")))).run()
            return [(f"{name}, served at {url}", {"base_url": url, "model": name}) for name in survey.chat_models[:2]]
        return []

    async with httpx.AsyncClient(trust_env=False) as http:
        served = [each for found in await asyncio.gather(*map(served_at, settings.local_servers)) for each in found]
    ollama = [offer.name for offer in await models.offers() if offer.name.startswith("ollama/")]
    return [*((f"{name.removeprefix('ollama/')}, in Ollama", {"model": name}) for name in ollama[:3]), *served]
