"""What a model call cost: by the settings, else by the list that `genai-prices` ships."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, cast

from msgspec import Struct

from tidegauge.config.prices import Price

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

_PRICES_HOLD = 30 * 60  # Seconds. Off-peak prices begin and end on the half hour.
_DATED = re.compile(r"[-@](?:\d{4}-\d\d-\d\d|\d{8}|latest)$")
_PREFIXED = re.compile(r"([\w-]+)(?:/|:(?=[a-z]{2}))(.+)")
_ON_BEDROCK = re.compile(r"(?:[a-z-]+\.)?(?:anthropic|amazon|meta|mistral|cohere|openai)\.\w")
_PROVIDERS = {"bedrock": "aws", "bedrock_converse": "aws", "vertex_ai": "google", "xai": "x-ai"}
# A model that runs on the user's own hardware does not cost what its maker charges.
_SELF_HOSTED = ("ollama", "ollama_chat", "hosted_vllm", "vllm", "lm_studio", "local")


class Tokens(Struct, frozen=True):
    """`cached` are among the `input`."""

    input: int
    output: int
    cached: int


class _Rates(Struct, frozen=True):
    """In US dollars for a million tokens, and for the call itself."""

    input: float
    output: float
    cached: float
    call: float = 0

    def cost(self, tokens: Tokens) -> float:
        sent = (tokens.input - tokens.cached) * self.input + tokens.cached * self.cached
        return (sent + tokens.output * self.output) / 1e6 + self.call


def cost_of(model: str, tokens: Tokens, time: datetime, own: Mapping[str, Price]) -> float | None:
    """In US dollars; None if the model has no known price."""
    if own and (price := _own_price(model, own)):
        cached = price.input if price.cached is None else price.cached
        return _Rates(price.input, price.output, cached).cost(tokens)
    if not _listed(model := model.lower()):
        return None
    rates, up_to = _listed_rates(model, time.timestamp() // _PRICES_HOLD)
    return rates.cost(tokens) if tokens.input < up_to else _list_price(model, tokens, time)


def _list_price(model: str, tokens: Tokens, time: datetime) -> float:
    from genai_prices import Usage

    provider, info = _found(model)
    usage = Usage(
        input_tokens=tokens.input, output_tokens=tokens.output, cache_read_tokens=tokens.cached
    )
    return float(info.calc_price(usage, provider, genai_request_timestamp=time).total_price)


@lru_cache(maxsize=1024)
def _listed_rates(model: str, half_hour: float) -> tuple[_Rates, float]:
    """And the input at which a dearer tier begins. The package is too slow to ask for each call."""
    from genai_prices.types import TieredPrices

    time = datetime.fromtimestamp(half_hour * _PRICES_HOLD, UTC)
    prices = vars(_found(model)[1].get_prices(time)).values()
    tiers = (tier.start for each in prices if isinstance(each, TieredPrices) for tier in each.tiers)
    call = _list_price(model, Tokens(0, 0, 0), time)
    each_kind = Tokens(1, 0, 0), Tokens(0, 1, 0), Tokens(1, 0, 1)
    sent, written, cached = (
        round((_list_price(model, t, time) - call) * 1e6, 9) for t in each_kind
    )
    return _Rates(sent, written, cached, call), min(tiers, default=math.inf)


def _found(model: str) -> "tuple[Provider, ModelInfo]":
    return cast("tuple[Provider, ModelInfo]", _listed(model))


def _own_price(model: str, own: Mapping[str, Price]) -> Price | None:
    prices = {name.lower(): price for name, price in own.items()}
    return next((prices[name] for name in _spellings(model.lower()) if name in prices), None)


@lru_cache(maxsize=1024)
def _spellings(model: str) -> tuple[str, ...]:
    """The name, and what is left of it without its date and its providers, the fullest first."""
    prefixed = _PREFIXED.fullmatch(model)
    return model, _DATED.sub("", model), *(_spellings(prefixed[2]) if prefixed else ())


@lru_cache(maxsize=1024)
def _listed(model: str, provider: str | None = None) -> "tuple[Provider, ModelInfo] | None":
    from genai_prices.data_snapshot import get_snapshot  # It takes 6 MiB, so only when needed.

    provider = "aws" if _ON_BEDROCK.match(model) else provider
    fallback = "openai" if model.startswith("text-embedding-3") else None
    for name in (model, _DATED.sub("", model)):
        for seller in dict.fromkeys((provider, fallback)):
            with suppress(LookupError):
                found = get_snapshot().find_provider_model(name, None, seller, None)
                return found if found[1].prices else None
    prefixed = _PREFIXED.fullmatch(model)
    if not prefixed or prefixed[1] in _SELF_HOSTED:
        return None
    return _listed(prefixed[2], _PROVIDERS.get(prefixed[1], prefixed[1]))
