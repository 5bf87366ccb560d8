"""Works out where the model of a given name is served, and what its server says of it."""

import asyncio
from collections import defaultdict
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

import httpx
from langchain_core.language_models import BaseChatModel

from ..errors import RetinueError
from ..settings import GIVEN, Endpoint, ModelSettings, Provider, Settings
from .chat import ModelRefused
from .connection import Address, address_of, open_client
from .discovery import Facts, Survey
from .embedded.weights import Weights
from .faults import explain
from .prefixes import split_provider, with_own_endpoint
from .wire import Rejection

_DEFAULTS = {"openai": "gpt-6.1-sol", "anthropic": "claude-sonnet-5-5", "google": "gemini-3.8-flash"}
_MAKERS: dict[str, Provider] = {"claude": "anthropic", "gemini": "google"}
_OLLAMA = "ollama/"
_NOT_STARTED = Address("embedded", "http://127.0.0.1/v1")


@dataclass(frozen=True)
class Location:
    name: str
    model: ModelSettings
    address: Address
    facts: Facts
    survey: Survey | None = None
    chat: BaseChatModel | None = None
    """The model itself, if it was given from Python."""

    @property
    def served(self) -> str:
        """The name that its server knows."""
        return self.model.model or self.name


class Locator:
    def __init__(self, settings: Settings, weights: Weights, stack: AsyncExitStack) -> None:
        self._settings, self._weights, self._stack = settings, weights, stack
        self._found: dict[str | None, Location] = {}
        self._clients: dict[object, httpx.AsyncClient] = {}
        self._surveys: dict[object, Survey] = {}
        self._locks: dict[object, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def find(self, name: str | None) -> Location:
        async with self._locks[name]:
            if name not in self._found:
                self._found[name] = await self._find(name)
            return self._found[name]

    def is_planners(self, place: Location) -> bool:
        return self._found.get(self._settings.model) is place

    async def http(self, model: ModelSettings, address: Address) -> httpx.AsyncClient:
        key = (address.label, model.proxy, model.ca_bundle)
        async with self._locks[key]:
            if key not in self._clients:
                self._clients[key] = await asyncio.to_thread(open_client, model, address)
                self._stack.push_async_callback(self._clients[key].aclose)
            return self._clients[key]

    async def ollama_models(self) -> list[str]:
        """The names by which `find` takes what Ollama has."""
        if not (found := await self._ollama()):
            return []
        endpoint, survey = found
        prefix = "" if endpoint.base_url == self._settings.base_url else _OLLAMA
        return [prefix + name for name in survey.chat_models]

    async def _find(self, name: str | None) -> Location:
        settings = self._settings
        model = settings.model_settings(name)
        if name and not settings.model and name not in settings.models:
            with suppress(RetinueError):  # the planner's model, under the name that it turned out to have
                if (planner := await self.find(None)).name == name:
                    return planner
        if name and (place := self._given(name, model) or await self._prefixed(name, model)):
            return place
        provider = self._provider(model)
        if name and (place := await self._at_ollama(name, model, bare=provider == "embedded" and not model.provider)):
            return place
        if provider == "embedded":
            served = model.model or await asyncio.to_thread(self._weights.default)
            facts = await asyncio.to_thread(self._weights.facts, served)
            return Location(name or served, model.model_copy(update={"model": served}), _NOT_STARTED, facts)
        return await self._at_api(name, model, provider)

    async def _at_api(self, name: str | None, model: ModelSettings, provider: str) -> Location:
        settings = self._settings
        own_url = name in settings.models and settings.models[name].base_url
        borrowed = not own_url and model.base_url == settings.environment.get("OPENAI_BASE_URL")
        if borrowed and provider not in ("openai", "azure"):  # their keys must not go to OpenAI's address
            model = model.model_copy(update={"base_url": None})
        address = address_of(model, provider, settings.environment)
        if _worth_asking(address):
            return await self.surveyed(name, model, address)
        if not (served := model.model or _DEFAULTS.get(provider)):
            needed = "the name of your deployment" if provider == "azure" else "a model's name"
            raise ModelRefused(f"{provider.title()} needs {needed}; give it with --model.")
        return Location(name or served, model.model_copy(update={"model": served}), address, Facts(served))

    def _given(self, name: str, model: ModelSettings) -> Location | None:
        if not name.startswith(GIVEN):
            return None
        if (chat := self._settings.chat_models.get(name)) is None:
            raise ModelRefused(f"The model {name} was an object in a Python program; pass it again, or name another.")
        served = name.removeprefix(GIVEN).partition("#")[0]
        model = model.model_copy(update={"model": served})
        return Location(name, model, Address("python", f"//{type(chat).__name__}"), Facts(served), chat=chat)

    async def _prefixed(self, name: str, model: ModelSettings) -> Location | None:
        """`provider:model`, unless the user's own endpoint serves a model of that very name."""
        if not (parts := split_provider(model.model or name)):
            return None
        provider, served = parts
        if model.base_url and self._provider(model) == "openai" and await self._serves(model):
            return None
        if provider == "ollama":
            if place := await self._at_ollama(name, model.model_copy(update={"model": _OLLAMA + served}), bare=False):
                return place
            raise ModelRefused(f"No Ollama with the model {served} was found; start it, and run `ollama pull`.")
        if provider not in (model.provider or "openai", self._provider(model)):
            model = with_own_endpoint(model, self._settings.models.get(name))
        return await self._at_api(name, model.model_copy(update={"model": served}), provider)

    async def _serves(self, model: ModelSettings) -> bool:
        """Whether a gateway lists the name. One that lists nothing may serve it, if the user has chosen that API."""
        with suppress(Rejection, RetinueError):
            if _worth_asking(address := address_of(model, "openai", self._settings.environment)):
                listed = (await self._survey(model, address)).chat_models
                return model.model in listed if listed else model.provider == "openai"
        return False

    def _provider(self, model: ModelSettings) -> Provider:
        served = model.model or ""
        if model.provider:
            return model.provider
        if model.base_url:
            return "azure" if model.api_version or ".openai.azure.com" in model.base_url else "openai"
        if "/" in served or served.lower().endswith(".gguf"):
            return "embedded"
        maker = None if model.api_key_env else _MAKERS.get(served.partition("-")[0])
        return maker or ("openai" if model.api_key or model.api_key_env else "embedded")

    async def surveyed(self, name: str | None, model: ModelSettings, address: Address) -> Location:
        try:
            survey = await self._survey(model, address)
            if not model.model and survey.refusal:
                raise survey.refusal
        except Rejection as rejection:
            raise explain(rejection, address, model.model or "a model") from None
        # A server that lists nothing usually has one model, and takes any name.
        served = model.model or next(iter(survey.chat_models), "default")
        model = model.model_copy(update={"model": served})
        return Location(name or served, model, survey.address, await survey.facts(served), survey)

    async def _survey(self, model: ModelSettings, address: Address) -> Survey:
        key = (address.url, *address.headers.items())
        async with self._locks[key]:
            if key in self._surveys:
                return self._surveys[key]
            survey = Survey(await self.http(model, address), address)
            await survey.run()
            if not survey.refusal:
                self._surveys[key] = survey
            return survey

    async def _at_ollama(self, name: str, model: ModelSettings, *, bare: bool) -> Location | None:
        """`ollama/NAME` is Ollama's if it has that model, and so is a bare name with nowhere else to go."""
        served = model.model or name
        if not (served.startswith(_OLLAMA) or (bare and "/" not in served and not served.endswith(".gguf"))):
            return None
        served, found = served.removeprefix(_OLLAMA), await self._ollama()
        if not found or not {served, f"{served}:latest"} & set(found[1].chat_models):
            return None
        endpoint, survey = found
        moved = {field: getattr(endpoint, field) for field in Endpoint.model_fields} | {"model": served}
        return Location(name, model.model_copy(update=moved), survey.address, await survey.facts(served), survey)

    async def _ollama(self) -> tuple[ModelSettings, Survey] | None:
        settings = self._settings
        endpoints = [settings.model_settings(name) for name in (None, *settings.models)]
        candidates = [model for model in endpoints if model.base_url and self._provider(model) == "openai"]
        host = settings.environment.get("OLLAMA_HOST")
        if host != "none" and (host or settings.models or self._provider(endpoints[0]) == "embedded"):
            candidates.append(ModelSettings.model_validate({"base_url": _ollama_url(host or "127.0.0.1")}))
        for model in candidates:
            with suppress(Rejection, RetinueError):
                address = address_of(model, "openai", settings.environment)
                if _worth_asking(address) and (survey := await self._survey(model, address)).is_ollama:
                    return model, survey
        return None


def _worth_asking(address: Address) -> bool:
    """The large providers' lists say nothing that a model's name does not."""
    return address.provider == "openai" and not address.is_openai


def _ollama_url(host: str) -> str:
    """OLLAMA_HOST may be `host`, `host:port`, `:port` or an address."""
    if "://" not in host:
        name = f"127.0.0.1{host}" if host.startswith(":") else host.rstrip("/")
        host = (
            f"http://{name}" if urlsplit(f"//{name}").netloc.rpartition("]")[2].count(":") else f"http://{name}:11434"
        )
    return host.rstrip("/").removesuffix("/v1").replace("//0.0.0.0", "//127.0.0.1") + "/v1"
