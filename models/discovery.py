"""Asks a server what it serves. Any route may be missing or answer junk, and no completion is ever spent."""

import asyncio
import re
from dataclasses import dataclass, replace
from decimal import Decimal, InvalidOperation
from typing import Any

import httpx

from ..settings import Price
from . import names
from .completions import body_of, network_rejection
from .connection import Address
from .wire import Rejection

OLLAMA_WINDOW = 4096
_PATIENCE = 5
_ROUTES = ("/props", "/api/ps", "/api/v0/models")  # of llama.cpp, Ollama and LM Studio
_WINDOW_KEYS = ("max_model_len", "context_length", "context_window", "max_context_length", "max_input_tokens")


@dataclass(frozen=True)
class Facts:
    """What a server says of one model. None is "it does not say"."""

    model: str | None = None
    server: str = ""
    window: int | None = None
    window_is_guess: bool = False
    max_output: int | None = None
    tools: bool | None = None
    vision: bool | None = None
    billions: float | None = None
    gigabytes: float | None = None
    price: Price | None = None


class Survey:
    def __init__(self, http: httpx.AsyncClient, address: Address) -> None:
        self._http, self.address = http, address
        self._listed: list[dict[str, Any]] = []
        self._props: Any = None
        self._running: Any = None
        self._studio: Any = None
        self.refusal: Rejection | None = None
        """Why the server did not list its models, if it gave a reason that a completion would meet too."""

    async def run(self) -> None:
        """Raises `Rejection` if nothing is there, or the server is still loading."""
        routes = asyncio.gather(*(self._ask(self.address.root + route) for route in _ROUTES))
        listing, pages = await asyncio.gather(self._listing(), routes, return_exceptions=True)
        if isinstance(listing, BaseException):
            raise listing
        if isinstance(pages, BaseException):
            raise pages
        self._props, self._running, self._studio = pages
        self._listed = _entries(listing if isinstance(listing, list) else _at(listing, "data"), "id")

    @property
    def is_ollama(self) -> bool:
        return isinstance(_at(self._running, "models"), list) and _at(self._props, "chat_template") is None

    @property
    def chat_models(self) -> list[str]:
        """Those that are already in memory come first."""
        studio = _entries(_at(self._studio, "data"), "id")
        loaded = {one["id"] for one in studio if one.get("state") == "loaded"}
        loaded |= {one["name"] for one in _entries(_at(self._running, "models"), "name")}
        others = {one["id"] for one in studio if one.get("type") == "embeddings"}
        found = [one["id"] for one in self._listed if names.chats(one["id"]) and one["id"] not in others]
        return sorted(found, key=lambda name: name not in loaded)

    async def facts(self, model: str) -> Facts:
        entry = next((one for one in self._listed if one["id"] == model), {})
        if self.is_ollama:
            return await self._ollama(model)
        if isinstance(_at(self._props, "default_generation_settings"), dict) or entry.get("owned_by") == "llamacpp":
            return self._llama_cpp(model, entry or (self._listed[0] if len(self._listed) == 1 else {}))
        studio = next((one for one in _entries(_at(self._studio, "data"), "id") if one["id"] == model), {})
        if "compatibility_type" in studio or "state" in studio:
            window = _count(studio.get("loaded_context_length"))
            tools = _has(studio.get("capabilities", []), "tool_use")
            return Facts(model, "lmstudio", window or 4096, not window, tools=tools, vision=studio.get("type") == "vlm")
        windows = [_at(entry, "top_provider", "context_length"), *map(entry.get, _WINDOW_KEYS)]
        return Facts(
            model,
            "vllm" if entry.get("owned_by") == "vllm" else "",
            window=next(filter(None, map(_count, windows)), None),
            max_output=_count(
                _at(entry, "top_provider", "max_completion_tokens") or entry.get("max_completion_tokens")
            ),
            tools=_has(entry.get("supported_parameters"), "tools"),
            vision=_has(_at(entry, "architecture", "input_modalities"), "image"),
            price=_price(entry.get("pricing")),
        )

    async def loaded_window(self, model: str) -> int | None:
        """Ollama and LM Studio settle a model's window only when they load it."""
        if self.is_ollama:
            self._running = await self._ask(self.address.root + "/api/ps") or self._running
            return self._ollama_window(model)
        self._studio = await self._ask(self.address.root + "/api/v0/models")
        facts = await self.facts(model)
        return None if facts.window_is_guess else facts.window

    def _llama_cpp(self, model: str, entry: dict[str, Any]) -> Facts:
        props, template = self._props, _at(self._props, "chat_template")
        tools = _at(props, "chat_template_caps", "supports_tools")
        if not isinstance(tools, bool):
            tools = "tools" in template if isinstance(template, str) else None
        if _at(props, "chat_template_caps", "supports_tool_calls") is False:
            tools = False  # the template would list the tools, and leave earlier calls out of the history
        parameters, size = _count(_at(entry, "meta", "n_params")), _count(_at(entry, "meta", "size"))
        return Facts(
            model,
            "llama.cpp",
            window=_count(_at(props, "default_generation_settings", "n_ctx")) or _count(_at(entry, "meta", "n_ctx")),
            tools=tools,
            vision=_at(props, "modalities", "vision") is True,
            billions=parameters / 1e9 if parameters else None,
            gigabytes=size / 1e9 if size else None,
        )

    async def _ollama(self, model: str) -> Facts:
        shown = await self._ask(self.address.root + "/api/show", {"model": model})
        info, abilities = _at(shown, "model_info"), _at(shown, "capabilities")
        lengths = (
            [value for key, value in info.items() if key.endswith(".context_length")] if isinstance(info, dict) else []
        )
        trained = _count(lengths[0]) if lengths else None
        facts = Facts(model, tools=_has(abilities, "tools"), vision=_has(abilities, "vision"))
        if _at(shown, "remote_host") or model.endswith(("-cloud", ":cloud")):
            return replace(facts, server="ollama cloud", window=trained)
        asked = re.search(r"num_ctx\s+(\d+)", str(_at(shown, "parameters")))
        planned = int(asked[1]) if asked else OLLAMA_WINDOW
        loaded, parameters = self._ollama_window(model), _count(_at(info, "general.parameter_count"))
        size = parameters / 1e9 if parameters else names.billions(str(_at(shown, "details", "parameter_size")))
        window = loaded or min(planned, trained or planned)
        return replace(facts, server="ollama", window=window, window_is_guess=not loaded, billions=size)

    def _ollama_window(self, model: str) -> int | None:
        running = _entries(_at(self._running, "models"), "name")
        return next((_count(m.get("context_length")) for m in running if m["name"] in (model, f"{model}:latest")), None)

    async def _listing(self) -> Any:
        response = await self._request(f"{self.address.url}/models")
        if response is not None and response.status_code == 404 and self.address.url == self.address.root:
            versioned = await self._ask(f"{self.address.url}/v1/models")  # the user left `/v1` out
            if _at(versioned, "data"):
                self.address = replace(self.address, url=f"{self.address.url}/v1")
            return versioned
        if response is None:
            return None
        if response.status_code in (401, 429, 502, 503, 504):
            self.refusal = Rejection(response.status_code, body_of(response), response.headers)
            if response.status_code == 503 and "loading" in response.text.lower():
                raise self.refusal
        return body_of(response) if response.is_success else None

    async def _ask(self, url: str, body: Any = None) -> Any:
        try:
            response = await self._request(url, body)
        except Rejection:
            return None
        return body_of(response) if response is not None and response.is_success else None

    async def _request(self, url: str, body: Any = None) -> httpx.Response | None:
        method, headers, query = "POST" if body else "GET", self.address.headers, self.address.query
        try:
            async with asyncio.timeout(2 * _PATIENCE):
                return await self._http.request(
                    method, url, json=body, headers=headers, params=query, timeout=_PATIENCE
                )
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise network_rejection(error) from None
        except (httpx.HTTPError, TimeoutError):
            return None


def _at(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _entries(value: Any, key: str) -> list[dict[str, Any]]:
    return [one for one in value if isinstance(_at(one, key), str)] if isinstance(value, list) else []


def _count(value: Any) -> int | None:
    return value if isinstance(value, int) and value > 1 else None


def _has(values: Any, wanted: str) -> bool | None:
    return wanted in values if isinstance(values, list) else None


def _price(pricing: Any) -> Price | None:
    """OpenRouter's dollars for one token. Its routers, whose price varies, give -1."""
    keys = {"input": "prompt", "output": "completion", "cached_input": "input_cache_read"}
    keys["cache_write"] = "input_cache_write"
    try:
        given = {ours: _at(pricing, theirs) for ours, theirs in keys.items()}
        return Price(**{name: Decimal(str(rate)) * 1_000_000 for name, rate in given.items() if rate is not None})
    except (ValueError, InvalidOperation):
        return None
