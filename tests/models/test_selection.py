from decimal import Decimal

import pytest

from retinue.models.chat import Profile
from retinue.models.selection import Offer, cheapest_fit, stronger
from retinue.settings import Price


def offer(name, strength, price, window=100_000, **traits):
    profile = Profile(name, window, 2000, "native", strength=strength, **traits)
    return Offer(name, profile, None if price is None else Price(input=price, output=4 * price))


OFFERS = [
    offer("top", 9, 10),
    offer("unpriced", 7, None),
    offer("mini", 6, 1),
    offer("local", 3, 0, 16_000, local=True, resource=6),
    offer("tiny", 1, 0, 8000, local=True, small=True, resource=1),
]


@pytest.mark.parametrize(
    ("task", "name"),
    [
        ({}, "local"),
        ({"difficulty": "easy"}, "tiny"),
        ({"tokens": 20_000}, "mini"),
        ({"tokens": 20_000, "money_left": Decimal("0.03")}, "mini"),
        ({"tokens": 20_000, "money_left": Decimal(0)}, None),
        ({"resource_left": 2}, "mini"),
        ({"resource_left": 2, "money_left": Decimal(0)}, "tiny"),
    ],
)
def test_cheapest_fit(task, name):
    chosen = cheapest_fit(OFFERS, **{"tokens": 2000, "money_left": Decimal(5)} | task)
    assert (chosen and chosen.name) == name


def test_stronger_goes_one_step_up_and_skips_the_unpriced():
    profiles = {each.name: each.profile for each in OFFERS}

    def above(name, tokens=2000, money=5):
        chosen = stronger(OFFERS, profiles[name], tokens=tokens, money_left=Decimal(money))
        return chosen and chosen.name

    assert [above(name) for name in ("tiny", "local", "mini", "top")] == ["local", "mini", "top", None]
    assert above("tiny", tokens=50_000) == "mini"
    assert above("local", money=0) is None
