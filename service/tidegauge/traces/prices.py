"""What a model call cost: by the settings, else by the list that `genai-prices` ships."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from tidegauge.config.prices import Price

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

_DATED = re.compile(r"[-@](?:\d{4}-\d\d-\d\d|\d{8}|latest)$")
_PREFIXED = re.compile(r"([\w-]+)(?:/|:(?=[a-z]{2}))(.+)")
_ON_BEDROCK = re.compile(r"(?:[a-z-]+\.)?(?:anthropic|amazon|meta|mistral|cohere|openai)\.\w")
_PROVIDERS = {"bedrock": "aws", "bedrock_converse": "aws", "vertex_ai": "google", "xai": "x-ai"}
# A model that runs on the user's own hardware does not cost what its maker charges.
_SELF_HOSTED = ("ollama", "ollama_chat", "hosted_vllm", "vllm", "lm_studio", "local")


class Tokens(NamedTuple):
    """`cached` are among the `input`."""

    input: int
    output: int
    cached: int


def cost_of(model: str, tokens: Tokens, time: datetime, own: Mapping[str, Price]) -> float | None:
    """In US dollars; None if the model has no known price."""
    if price := _own_price(model, own):
        cached = price.input if price.cached is None else price.cached
        fresh = (tokens.input - tokens.cached) * price.input
        return (fresh + tokens.cached * cached + tokens.output * price.output) / 1e6
    if not (listed := _listed(model.lower())):
        return None
    from genai_prices import Usage

    provider, info = listed
    usage = Usage(
        input_tokens=tokens.input, output_tokens=tokens.output, cache_read_tokens=tokens.cached
    )
    return float(info.calc_price(usage, provider, genai_request_timestamp=time).total_price)


def _own_price(model: str, own: Mapping[str, Price]) -> Price | None:
    if not own:
        return None
    prices = {name.lower(): price for name, price in own.items()}
    return next((prices[name] for name in _spellings(model.lower()) if name in prices), None)


@lru_cache(maxsize=1024)
def _spellings(model: str) -> tuple[str, ...]:
    """The name, and what is left of it without its date and its providers, the fullest first."""
    prefixed = _PREFIXED.fullmatch(model)
    return model, _DATED.sub("", model), *(_spellings(prefixed[2]) if prefixed else ())


@lru_cache(maxsize=1024)
def _listed(model: str, provider: str | None = None) -> "tuple[Provider, ModelInfo] | None":
    from genai_prices.data_snapshot import get_snapshot  # It takes 15 MiB, so only when needed.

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
