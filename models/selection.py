"""Chooses among the models on offer. A model with no known price is never chosen."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from ..settings import Price
from .chat import Profile

Difficulty = Literal["easy", "normal"]

_REPLY_TOKENS = 1000
_CALLS = 10
"""The calls that a typical task takes. Money is short for a model when it does not cover them."""


@dataclass(frozen=True)
class Offer:
    name: str
    profile: Profile
    price: Price | None


def cheapest_fit(
    offers: Sequence[Offer],
    *,
    tokens: int,
    money_left: Decimal,
    difficulty: Difficulty = "normal",
    resource_left: float | None = None,
) -> Offer | None:
    """The cheapest model for a task whose requests have about `tokens`, or None if none can take it.

    Any model will do for an easy task, and a small one is the last resort for a normal task.
    Models that the money covers for a whole task come first; failing those, local ones.
    """
    able = _able(offers, tokens, money_left, resource_left)
    able = (
        [offer for offer in able if _CALLS * _call_cost(offer, tokens) <= money_left]
        or [offer for offer in able if offer.profile.local]
        or able
    )
    if difficulty == "normal":
        able = [offer for offer in able if not offer.profile.small] or able
    return min(able, key=lambda o: (_call_cost(o, tokens), o.profile.resource, o.profile.strength), default=None)


def stronger(offers: Sequence[Offer], than: Profile, *, tokens: int, money_left: Decimal) -> Offer | None:
    """The next model up from `than` that can take the task, or None."""
    above = [o for o in _able(offers, tokens, money_left) if o.profile.strength > than.strength]
    return min(above, key=lambda offer: (offer.profile.strength, _call_cost(offer, tokens)), default=None)


def _able(offers: Sequence[Offer], tokens: int, money: Decimal, resource: float | None = None) -> list[Offer]:
    return [
        offer
        for offer in offers
        if tokens + min(_REPLY_TOKENS, offer.profile.max_output) <= offer.profile.window
        and offer.price is not None
        and _call_cost(offer, tokens) <= max(money, 0)
        and (resource is None or offer.profile.resource <= max(resource, 0))
    ]


def _call_cost(offer: Offer, tokens: int) -> Decimal:
    if offer.price is None:
        return Decimal("Infinity")
    return (tokens * offer.price.input + _REPLY_TOKENS * offer.price.output) / 1_000_000
