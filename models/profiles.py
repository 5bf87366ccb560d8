"""Settles what is known of a model: its settings come first, then what its server says, then its name."""

import math
from decimal import Decimal

from ..settings import ModelSettings, Price
from . import names
from .chat import Profile
from .connection import Address
from .discovery import Facts
from .prices import FREE, FlatTariff, ListedTariff, Tariff, find_listing

_SMALL_BILLIONS, _GUIDED_BILLIONS = 2.9, 5
_UNKNOWN_WINDOW = 32_768
_SELLERS = {"bedrock": "aws", "vertex": "google"}


def describe(name: str, model: ModelSettings, address: Address, facts: Facts) -> tuple[Profile, Tariff | None]:
    """The model's profile, and its tariff if one is known. Blocks on its first use."""
    served = model.model or name
    size = facts.billions or names.billions(served)
    here = address.loopback and facts.server != "ollama cloud" and address.provider not in _SELLERS
    # On this machine, a hosted model's name means a proxy, unless an engine is seen to run open weights.
    own_weights = facts.server == "ollama" or (here and bool(facts.server or size))
    listing = None if own_weights else find_listing(served, address.url, _SELLERS.get(address.provider))
    local = own_weights or (here and listing is None and not _charges(facts.price))

    tariff: Tariff | None = None
    if price := model.price or facts.price or (FREE if local else None):
        tariff = FlatTariff(_with_cache_write(price) if address.provider == "anthropic" else price)
    elif listing:
        tariff = ListedTariff(listing)

    window = model.context_window or facts.window or (listing and listing.context_window) or names.window(served)
    window = window or _UNKNOWN_WINDOW
    small = model.strategy == "small" if model.strategy else size is not None and size < _SMALL_BILLIONS
    modest = facts.server == "llama.cpp" and not small and size is not None and size < _GUIDED_BILLIONS
    guided = model.strategy == "guided" if model.strategy else modest
    native = not guided and (names.calls_tools(served) if facts.tools is None else facts.tools)
    # Four-bit weights, where their size is not given, and room for the context.
    resource = round(1.2 * (facts.gigabytes or 0.6 * (size or 0)) + 0.3, 1) if here and local and size else 0
    profile = Profile(
        name=name,
        window=window,
        max_output=min(longest_reply(model, window), facts.max_output or window),
        protocol=model.protocol or ("native" if native else "code" if small or guided else "json"),
        vision=next(known for known in (model.vision, facts.vision, names.sees(served)) if known is not None),
        local=local,
        small=small,
        guided=guided,
        strength=_strength(size, tariff) if model.strength is None else model.strength,
        resource=resource if model.resource is None else model.resource,
        dearer_past=tariff.dearer_past if isinstance(tariff, ListedTariff) and not model.context_window else None,
        output_ceiling=facts.max_output,
    )
    return profile, tariff


def longest_reply(model: ModelSettings, window: int) -> int:
    """Room for a file of some length, without taking the window from the transcript."""
    usual = min(window // 4, max(2048, window // 8), 16_384)
    return min(model.max_output_tokens or usual, window // 2)


def _charges(price: Price | None) -> bool:
    return bool(price and price.output)


def _with_cache_write(price: Price) -> Price:
    """Retinue asks Anthropic to cache, which costs a quarter more than plain input."""
    if price.cache_write is not None:
        return price
    return price.model_copy(update={"cache_write": price.input * Decimal("1.25")})


def _strength(billions: float | None, tariff: Tariff | None) -> float:
    """One scale for both: 4B is about 2, 70B and the cheapest hosted models 6, frontier models 9 and more."""
    if billions:
        return round(min(math.log2(1 + billions), 8), 2)
    if tariff and tariff.price.output:
        return round(5 + math.log2(1 + float(tariff.price.output)), 2)
    return 4
