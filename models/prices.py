"""What a model's tokens cost: the user's price, its server's, or the one in genai-prices' bundled data."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import TYPE_CHECKING

from ..settings import Price
from .chat import Tokens

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

FREE = Price(input=Decimal(0), output=Decimal(0), cached_input=None, cache_write=None)
ASSUMED = Price(input=Decimal(10), output=Decimal(50), cached_input=Decimal(1), cache_write=Decimal("12.5"))
"""For a model whose price is not known: that of the large providers' dearest general models."""
_MILLION = 1_000_000
_ROUNDING = Decimal("1.01")


@dataclass(frozen=True)
class FlatTariff:
    price: Price

    def cost(self, tokens: Tokens) -> Decimal:
        plain, cached, written = self._input_rates()
        fresh = max(0, tokens.input - tokens.cached - tokens.cache_write)
        given = fresh * plain + tokens.cached * cached + tokens.cache_write * written
        return (given + tokens.output * self.price.output) / _MILLION

    def greatest_cost(self, input_tokens: int, output_tokens: int) -> Decimal:
        return (input_tokens * max(self._input_rates()) + output_tokens * self.price.output) / _MILLION

    def _input_rates(self) -> list[Decimal]:
        price = self.price
        return [price.input if rate is None else rate for rate in (price.input, price.cached_input, price.cache_write)]


@dataclass(frozen=True)
class ListedTariff:
    """A published price, which may rise with a request's size or change with the hour."""

    listing: "ModelInfo"

    @property
    def price(self) -> Price:
        """The base rates, for listings and comparisons."""
        prices = self.listing.get_prices(datetime.now(UTC))
        rates = (prices.input_mtok, prices.output_mtok, prices.cache_read_mtok, prices.cache_write_mtok)
        given, output, cached, written = (rate if isinstance(rate, Decimal | None) else rate.base for rate in rates)
        return Price(input=given or Decimal(0), output=output or Decimal(0), cached_input=cached, cache_write=written)

    @property
    def dearer_past(self) -> int | None:
        rate = self.listing.get_prices(datetime.now(UTC)).input_mtok
        return None if isinstance(rate, Decimal | None) else min((tier.start for tier in rate.tiers), default=None)

    def cost(self, tokens: Tokens) -> Decimal:
        return self._cost(tokens, datetime.now(UTC))

    def greatest_cost(self, input_tokens: int, output_tokens: int) -> Decimal:
        now = datetime.now(UTC)
        moments = (now, now + timedelta(hours=1)) if isinstance(self.listing.prices, list) else (now,)
        return max(
            self._cost(Tokens(input_tokens, output_tokens, 0, written, reasoning), moment)
            for moment in moments
            for written in (0, input_tokens)
            for reasoning in (0, output_tokens)
        )

    def _cost(self, tokens: Tokens, moment: datetime) -> Decimal:
        from genai_prices import Usage

        usage = Usage(
            input_tokens=max(tokens.input, tokens.cached + tokens.cache_write),
            cache_read_tokens=tokens.cached,
            cache_write_tokens=tokens.cache_write,
            output_tokens=max(tokens.output, tokens.reasoning),
            output_reasoning_tokens=tokens.reasoning,
        )
        return self.listing.get_prices(moment).calc_price(usage)["total_price"]


Tariff = FlatTariff | ListedTariff


class Billing:
    """What a model's calls cost: what its provider says of each, or else its tariff."""

    def __init__(self, tariff: Tariff) -> None:
        self._tariff, self._markup = tariff, Decimal(1)

    def cost(self, tokens: Tokens) -> Decimal:
        return self._tariff.cost(tokens) * self._markup if tokens.charge is None else tokens.charge

    def greatest_cost(self, input_tokens: int, output_tokens: int) -> Decimal:
        return self._tariff.greatest_cost(input_tokens, output_tokens) * self._markup

    def allow_for(self, tokens: Tokens) -> bool:
        """A router may send a call to a dearer host than the one that it lists. Later calls may go there too."""
        if tokens.charge is None or tokens.charge <= self.greatest_cost(tokens.input, tokens.output) * _ROUNDING:
            return False
        if not self._tariff.greatest_cost(tokens.input, tokens.output):
            self._tariff = FlatTariff(ASSUMED)
        self._markup = max(Decimal(1), tokens.charge / (self._tariff.cost(tokens) or tokens.charge))
        return True


def find_listing(name: str, url: str, seller: str | None = None) -> "ModelInfo | None":
    """The model as `seller` or the provider at `url` lists it, or else as its maker does. Blocks on its first use."""
    from genai_prices.data_snapshot import get_snapshot

    places = ((name, seller, None if seller else url), (name, None, None), (name.rpartition("/")[2], None, None))
    for reference, provider, address in places:
        try:
            listing = get_snapshot().find_provider_model(reference, None, provider, address)[1]
        except LookupError:
            continue
        # An entry without rates means "unknown" as often as "free".
        if listing.get_prices(datetime.now(UTC)).output_mtok is not None or name.endswith(":free"):
            ListedTariff(listing).cost(Tokens(1, 1))  # the library imports the rest of itself here, off the event loop
            return listing
    return None
