"""The models that the settings give: finds each one's server, learns what it can do, and makes its client."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ..errors import RetinueError
from ..prompts.templates import Prompts
from ..settings import ModelSettings, Settings
from . import names
from .chat import ChatModel, DownloadProgress, ModelRefused, ModelUnavailable, Profile
from .client import Client
from .completions import CompletionsWire
from .embedded.engine import Engine
from .embedded.progress import ProgressBar
from .embedded.weights import DEFAULT, FALLBACK, Weights
from .embedded.wire import EmbeddedWire
from .llama_cpp import LlamaCppWire
from .locations import Location, Locator
from .prices import ASSUMED, FlatTariff, Tariff
from .profiles import describe
from .providers.opening import open_wire
from .selection import Offer

if TYPE_CHECKING:
    from .providers.base import LangChainWire

__all__ = ["Models", "Offer"]

_SILENCE, _LOCAL_SILENCE = 300, 1800  # a CPU may read a long prompt for many minutes before its first word


class Models:
    def __init__(
        self,
        settings: Settings,
        prompts: Prompts,
        *,
        on_notice: Callable[[str], None] | None = None,
        on_progress: Callable[[DownloadProgress], None] | None = None,
        idle_seconds: float = 300,
    ) -> None:
        """`on_progress` follows a download; without it, a bar is drawn on standard error.

        An embedded model that this starts stays loaded for `idle_seconds` after its last user has gone.
        """
        self._settings, self._prompts, self._idle_seconds = settings, prompts, idle_seconds
        self._notify = on_notice or (lambda _: None)
        self._on_progress = on_progress or ProgressBar()
        self._stack = AsyncExitStack()
        self._weights = Weights(settings)
        self._locator = Locator(settings, self._weights, self._stack)
        self._clients: dict[str | None, ChatModel] = {}
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def get(self, name: str | None = None) -> ChatModel:
        """The model called `name`, or the planner's. A failure is not remembered."""
        name = name or self._settings.model
        if name not in self._clients:
            place = await self._locator.find(name)
            async with self._locks[place.name]:
                if place.name not in self._clients:
                    client = await self._open(place)
                    self._clients[place.name] = self._clients.setdefault(client.profile.name, client)
            self._clients[name] = self._clients[place.name]
        return self._clients[name]

    async def offers(self) -> list[Offer]:
        """Every model that could be used now, the planner's first. Starts nothing and spends nothing."""
        settings = self._settings
        roles = (settings.verifier_model, settings.utility_model, settings.subordinate_model)
        wanted = [settings.model, *settings.models, *filter(None, roles), *await self._locator.ollama_models()]
        found: dict[object, Offer] = {}
        for entry in await asyncio.gather(*map(self._offer, dict.fromkeys(wanted))):
            if entry and (entry[1].name in settings.models or entry[0] not in found):
                found[entry[1].name if entry[0] in found else entry[0]] = entry[1]
        return list({offer.name: offer for offer in found.values()}.values())

    async def is_embedded(self) -> bool:
        """Whether the planner's model would be run by Retinue itself. Starts nothing."""
        return (await self._locator.find(self._settings.model)).address.provider == "embedded"

    async def close(self) -> None:
        self._clients.clear()
        self._locator = Locator(self._settings, self._weights, self._stack)
        await self._stack.aclose()

    aclose = close  # for `contextlib.aclosing`

    async def _offer(self, name: str | None) -> tuple[object, Offer] | None:
        """The offer, under a key that is the same for a model that Ollama lists and the settings name too."""
        try:
            place = await self._locator.find(name)
        except RetinueError:  # `get` says why
            return None
        profile, tariff = await asyncio.to_thread(describe, place.name, place.model, place.address, place.facts)
        if client := self._clients.get(place.name):
            profile = client.profile
        served = (place.address.root, place.served.removesuffix(":latest"))
        return served, Offer(profile.name, profile, tariff.price if tariff else None)

    async def _open(self, place: Location) -> ChatModel:
        engine = None
        if place.address.provider == "embedded":
            place, engine = await self._embed(place)
        profile, tariff = await asyncio.to_thread(describe, place.name, place.model, place.address, place.facts)
        silence = place.model.request_timeout or (_LOCAL_SILENCE if profile.local else _SILENCE)
        model, address = place.model.model_copy(update={"request_timeout": silence}), place.address
        if place.facts.server == "llama.cpp" and (profile.guided or profile.small) and not model.reasoning_effort:
            model = model.model_copy(update={"reasoning_effort": "none"})  # it would take minutes on a CPU
        responses = partial(self._provider_wire, "responses", place, model)
        if engine:
            wire = EmbeddedWire(await self._locator.http(model, address), address, model, self._notify, engine)
        elif place.facts.server == "llama.cpp":
            wire = LlamaCppWire(await self._locator.http(model, address), address, model, self._notify)
        elif place.survey:
            wire = CompletionsWire(await self._locator.http(model, address), address, model, server=place.facts.server)
        elif address.provider in ("openai", "azure") and names.is_openai_reasoner(place.served) and not address.query:
            wire = await responses()
        else:
            wire = await self._provider_wire(address.provider, place, model)
            if address.provider not in ("openai", "azure", "anthropic", "google"):  # whose names say enough
                profile, tariff = await asyncio.to_thread(describe, place.name, place.model, address, wire.facts)
        survey = place.survey if place.facts.window_is_guess and not model.context_window else None
        if place.facts.server == "ollama" and (place.facts.window or 0) < max(8192, model.context_window or 0):
            self._notify(
                f"Ollama may give {place.served} a window of only {place.facts.window:,} tokens; "
                "to raise it, start Ollama with OLLAMA_CONTEXT_LENGTH=32768."
            )
        return Client(
            profile,
            model,
            address,
            self._tariff(place, profile, tariff),
            self._prompts,
            wire,
            notify=self._notify,
            responses=responses if wire.dialect in ("completions", "openai") else None,
            true_window=partial(survey.loaded_window, place.served) if survey else None,
        )

    async def _embed(self, place: Location) -> tuple[Location, Engine]:
        by_default = not self._settings.model and self._locator.is_planners(place)
        why = "it is tried again once a day"
        try:
            weights = await self._weights.fetch(place.served, self._on_progress)
        except (ModelRefused, ModelUnavailable) as error:
            if not (by_default and place.served == DEFAULT):
                raise
            why = str(error).partition(" (")[2].rpartition(");")[0]
            place = replace(place, name=FALLBACK, model=place.model.model_copy(update={"model": FALLBACK}))
            self._notify(_falling_back(why))
            weights = await self._weights.fetch(FALLBACK, self._on_progress)
            await asyncio.to_thread(self._weights.note_missed)
        else:
            if by_default and place.served == FALLBACK:
                self._notify(_falling_back(why))
        facts = await asyncio.to_thread(self._weights.facts, place.served)
        window = place.model.context_window or facts.window or 0
        engine = Engine(weights, self._settings.cache, window, self._idle_seconds, self._settings.llama_server)
        self._stack.push_async_callback(engine.close)
        # A proxy is for the way out, and would be given the server's key.
        model = place.model.model_copy(update={"proxy": None})
        return await self._locator.surveyed(place.name, model, await engine.address()), engine

    async def _provider_wire(self, api: str, place: Location, model: ModelSettings) -> "LangChainWire":
        wire = await asyncio.to_thread(open_wire, api, place.address, model, place.chat)
        self._stack.push_async_callback(wire.close)
        if not place.chat and (unused := [f"`{name}`" for name in wire.unused_settings if getattr(model, name)]):
            self._notify(f"{place.name} does not use {', '.join(unused)}; set its package's own in `model_args`.")
        return wire

    def _tariff(self, place: Location, profile: Profile, known: Tariff | None) -> Tariff:
        """The tariff to count by. The user is told if it is a guess."""
        # With no engine seen behind it, a server on this machine may be a proxy for a paid one.
        maybe_proxy = profile.local and not (place.model.price or place.facts.price or place.facts.server)
        if known is None or maybe_proxy:
            on_top = place.name not in self._settings.models and self._locator.is_planners(place)
            guess = "free" if known else f"{ASSUMED.input} USD a million tokens in and {ASSUMED.output} out"
            self._notify(
                f"The price of {place.name} is not known, so it counts as {guess} unless its server reports costs; "
                "put `price = { input = 1.0, output = 4.0 }` (US dollars for a million tokens, 0 if it is free) "
                + ("at the top of config.toml." if on_top else f'under [models."{place.name}"] in config.toml.')
            )
        return known or FlatTariff(ASSUMED)


def _falling_back(why: str) -> str:
    return f"The default model, {DEFAULT}, could not be had ({why}); using the much weaker {FALLBACK} instead."
