"""Asks a provider whether a choice of address, key and model will work. It reads lists and spends no completion."""

import asyncio
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from difflib import get_close_matches
from urllib.parse import quote, urlsplit

import httpx

from ..errors import RetinueError
from ..settings import Settings
from .chat import ModelRefused
from .completions import body_of, network_rejection
from .connection import Address
from .embedded.weights import Weights
from .faults import explain
from .locations import Location, Locator
from .wire import Rejection

_SECONDS = 10
_SUGGESTIONS = 5
_USUAL_PATHS = ("/v1", "/api/v1", "/openai/v1")


async def confirm(settings: Settings) -> list[str]:
    """Raise what is wrong with the planner's model. Return a sentence for each thing that could not be found out."""
    async with AsyncExitStack() as stack:
        locator = Locator(settings, await asyncio.to_thread(Weights, settings), stack)
        place = await locator.find(settings.model)
        if place.address.provider == "embedded":
            return []
        if place.address.provider not in ("openai", "azure", "anthropic", "google"):
            return [f"{place.address.label} is not asked for its models, so a mistake shows only at the first goal."]
        http = await locator.http(place.model, place.address)
        if (names := await _listed(http, place.address)) is None:
            return [await _unlisted(http, place.address)]
        if place.address.provider == "azure":
            return ["Azure does not list deployments, so a wrong name shows only at the first goal."]
        await _check_name(http, place, names)
        if place.address.key and not place.address.loopback and await _lists(http, replace(place.address, key="")):
            return [f"{place.address.label} lists its models to anyone, so a wrong key shows only at the first goal."]
        return []


async def _check_name(http: httpx.AsyncClient, place: Location, names: list[str]) -> None:
    served = place.served
    # llama.cpp takes any name, Ollama adds `:latest`, and OpenRouter takes variants such as `:nitro`.
    if place.facts.server == "llama.cpp" or {served, f"{served}:latest", served.rpartition(":")[0]} & set(names):
        return
    if (await _get(http, place.address, f"/{quote(served)}")).is_success:  # an alias
        return
    nearest = ", ".join(f"`{name}`" for name in get_close_matches(served, names, _SUGGESTIONS, cutoff=0))
    advice = f"name one that it lists, such as {nearest}" if names else "it lists none, so load one there first"
    raise ModelRefused(f"{place.address.label} has no model called `{served}`; {advice}.")


async def _unlisted(http: httpx.AsyncClient, address: Address) -> str:
    """Raise if the server's API is at another path. Otherwise it may be one of those that keep no list."""
    if address.provider == "openai":
        for path in _USUAL_PATHS:
            if await _lists(http, replace(address, url=urlsplit(address.url)._replace(path=path).geturl())):
                right = f"{urlsplit(address.url).scheme}://{address.label}{path}"
                raise ModelRefused(f"{address.label} has no API at that path; change the address to `{right}`.")
    return (
        f"{address.label} gave no list of models, so the address, the key and the model's name are unconfirmed. "
        "Check the address's path, which for most servers ends in `/v1`."
    )


async def _lists(http: httpx.AsyncClient, address: Address) -> bool:
    with suppress(RetinueError):
        return await _listed(http, address) is not None
    return False


async def _listed(http: httpx.AsyncClient, address: Address) -> list[str] | None:
    """The names of the models, or nothing if no list is there or the key may not read it."""
    response = await _get(http, address)
    body = body_of(response)
    if not response.is_success:
        if response.status_code in (400, 401, 402, 429) or response.is_server_error:
            raise explain(Rejection(response.status_code, body, response.headers), address, "its list of models")
        return None
    entries = body.get("data", body.get("models")) if isinstance(body, dict) else body
    if not isinstance(entries, list):
        return None
    return [str(one.get("id") or one.get("name")).removeprefix("models/") for one in entries if isinstance(one, dict)]


async def _get(http: httpx.AsyncClient, address: Address, tail: str = "") -> httpx.Response:
    url, headers, query = f"{address.url}/models", address.headers, dict(address.query)
    if address.provider == "anthropic":
        url, query = f"{address.root}/v1/models", {"limit": "1000"}
        headers = {"x-api-key": address.key, "anthropic-version": "2023-06-01", **address.extra_headers}
    elif address.provider == "google":
        url, query = f"{address.url.removesuffix('/v1beta')}/v1beta/models", {"pageSize": "1000"}
        headers = {"x-goog-api-key": address.key, **address.extra_headers}
    elif address.provider == "azure":
        url, query = f"{address.root.partition('/openai/')[0].removesuffix('/openai')}/openai/v1/models", {}
    try:
        return await http.get(url + tail, headers=headers, params=query, timeout=_SECONDS)
    except httpx.HTTPError as error:
        raise explain(network_rejection(error), address, "a model") from None
