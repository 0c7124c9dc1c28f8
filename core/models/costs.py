"""What a request to a model costs, in tokens and in dollars."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json

from core.models.providers import import_lock, vendor_of

# Dollars for a million tokens in and out, for a model with no known price. High, so that budgets still bind.
UNKNOWN_PRICE = (10.0, 50.0)
BYTES_PER_TOKEN = 3  # errs on the side of more tokens


@dataclass(frozen=True)
class Cost:
    tokens: int = 0
    dollars: float = 0.0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.tokens + other.tokens, self.dollars + other.dollars)

    def __sub__(self, other: "Cost") -> "Cost":
        return Cost(self.tokens - other.tokens, self.dollars - other.dollars)

    def share(self, among: int) -> "Cost":
        return Cost(self.tokens // among, self.dollars / among)


@dataclass(frozen=True)
class Tokens:
    """One request's tokens. Those read from the prompt cache, or written to it, are part of `input`."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


def estimate_tokens(value: Any) -> int:
    return len(to_json(value, fallback=str)) // BYTES_PER_TOKEN + 1


def price_of(tokens: Tokens, name: str, url: str | None) -> float:
    """In dollars. `url` is that of the operator's own server, if the model runs there."""
    with import_lock:
        from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
    )
    with suppress(LookupError, ValueError):
        if url:
            return float(calc_price(usage, name, provider_api_url=url).total_price)
        provider, _, model = name.partition(":")
        return float(calc_price(usage, model, provider_id=vendor_of(provider)).total_price)
    input_price, output_price = UNKNOWN_PRICE
    return (tokens.input * input_price + tokens.output * output_price) / 1e6
