"""What a model's tokens cost: the user's own price, or else the list price in genai-prices."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache

#: Dollars for a million tokens, by part of `Usage`. A part that is left out costs what input does.
Price = Mapping[str, float]

_LISTED_PARTS = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cached": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
}


@dataclass(frozen=True)
class PriceTable:
    own: Mapping[str, Price] = field(default_factory=dict)  # by `model` or `model@route`
    urls: Mapping[str, str] = field(default_factory=dict)  # by route, to tell its provider

    def of(self, model: str, route: str) -> Price | None:
        """`model` may end in a route of its own, as a candidate's from another route does."""
        bare, _, suffix = model.rpartition("@")
        for name in (f"{model}@{route}", model, bare):
            if name in self.own:
                return self.own[name]
        if suffix in self.urls and bare:
            model, route = bare, suffix
        return list_price(model, self.urls.get(route, ""))


@lru_cache(maxsize=1024)
def list_price(model: str, url: str) -> Price | None:
    """The standard rate, with no off-peak discount and no surcharge for a very long prompt.

    The first call loads the table, which takes too long for a request's path.
    """
    from genai_prices.data_snapshot import get_snapshot
    from genai_prices.types import TieredPrices

    table, provider = get_snapshot(), None
    with suppress(LookupError):
        provider = table.find_provider(None, None, url)
    # A name with a tag, such as deepseek-r1:7b, is Ollama's copy and not its maker's service.
    if provider is None and ":" in model:
        return None
    try:
        # An unknown URL may be a proxy. "litellm" finds the maker by name, as in openai/gpt-5.
        _, found = table.find_provider_model(model, provider, None if provider else "litellm", None)
    except LookupError:
        return None
    price: dict[str, float] = {}
    for hour in range(24):
        rates = found.get_prices(datetime.now(UTC).replace(hour=hour))
        for part, name in _LISTED_PARTS.items():
            if (rate := getattr(rates, name)) is not None:
                base = rate.base if isinstance(rate, TieredPrices) else rate
                price[part] = max(price.get(part, 0), float(base))
    return price if {"input", "output"} <= price.keys() else None
