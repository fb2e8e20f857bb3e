"""The tokens and money that a model call used, under whichever names its tracer gives them."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple
from pydantic import TypeAdapter, ValidationError

from tidegauge.otlp.layouts import Keys, by_keys
from tidegauge.otlp.spans import Span
from tidegauge.traces.fields import Dollars

# For each count, the attributes that may hold it. The first that a span has is read.
_NAMES = {
    "input": (
        "llm.token_count.prompt",
        "gen_ai.usage.input_tokens",
        "gen_ai.usage.prompt_tokens",
        "gen_ai.response.prompt_tokens",
    ),
    "output": (
        "llm.token_count.completion",
        "gen_ai.usage.output_tokens",
        "gen_ai.usage.completion_tokens",
        "gen_ai.response.completion_tokens",
    ),
    "total": (
        "llm.token_count.total",
        "gen_ai.usage.total_tokens",
        "llm.usage.total_tokens",
    ),
    "cache_read": (
        "llm.token_count.prompt_details.cache_read",
        "gen_ai.usage.cache_read.input_tokens",
        "gen_ai.usage.cache_read_input_tokens",
        "gen_ai.usage.cache_read_tokens",
        "gen_ai.usage.input_tokens.cached",
        "gen_ai.usage.details.cache_read_tokens",
    ),
    "cache_write": (
        "llm.token_count.prompt_details.cache_write",
        "gen_ai.usage.cache_creation.input_tokens",
        "gen_ai.usage.cache_creation_input_tokens",
        "gen_ai.usage.cache_write.input_tokens",
        "gen_ai.usage.cache_write_input_tokens",
        "gen_ai.usage.input_tokens.cache_write",
        "gen_ai.usage.details.cache_write_tokens",
    ),
    "reasoning": (
        "llm.token_count.completion_details.reasoning",
        "gen_ai.usage.reasoning.output_tokens",
        "gen_ai.usage.reasoning_tokens",
        "gen_ai.usage.output_tokens.reasoning",
        "gen_ai.usage.details.reasoning_tokens",
        "gen_ai.usage.details.thoughts_tokens",
        "llm.usage.reasoning_tokens",
    ),
}
_COUNTS = {name: count for count, names in _NAMES.items() for name in reversed(names)}
_COSTS = ("llm.cost.total", "gen_ai.usage.cost", "operation.cost")
_LITELLM_COST = "gen_ai.cost.total_cost"  # It is 0 for a model that LiteLLM has no price for.
_DOLLARS: TypeAdapter[float] = TypeAdapter(Dollars)


class Usage(Struct, frozen=True):
    """None where a count was not stated."""

    input: int | None = None  # With the tokens read from or written to a cache.
    output: int | None = None  # With the model's reasoning.
    cached: int | None = None  # The part of `input` that was read from a cache.
    cost: float | None = None  # In US dollars, as the sender priced it.


UNKNOWN = Usage()


def usage_of(spans: Iterable[Span]) -> Usage:
    """One call's, from the spans that saw it. Each count is that of the first to state it."""
    if len(stated := [*map(_stated_on, spans)]) == 1:
        return stated[0]
    counts = zip(*map(astuple, stated), strict=True)
    return Usage(*(next((n for n in each if n is not None), None) for each in counts))


def total(usages: Sequence[Usage]) -> Usage:
    if len(usages) == 1:
        return usages[0]
    known: Iterable[list[Any]] = (
        [n for n in each if n is not None] for each in zip(*map(astuple, usages), strict=True)
    )
    return Usage(*(sum(each) if each else None for each in known))


def _stated_on(span: Span) -> Usage:
    """Some providers count cached or reasoning tokens beside the rest, and not among them.

    That shows where the part is larger than its whole, or where the total needs it to add up.
    """
    counts, has_cost = _stating(span.attributes)
    stated = {}
    for name, count in counts:
        if (tokens := _tokens(span.attributes[name])) is not None:
            stated[count] = tokens
    read, written = stated.get("input"), stated.get("output")
    cache = stated.get("cache_read", 0) + stated.get("cache_write", 0)
    reasoning = stated.get("reasoning", 0)
    left_out = stated.get("total", 0) - (read or 0) - (written or 0)
    if read is not None and (cache > read or left_out in (cache, cache + reasoning)):
        read += cache
    if written is not None and (reasoning > written or left_out in (reasoning, cache + reasoning)):
        written += reasoning
    return Usage(read, written, stated.get("cache_read"), _cost(span) if has_cost else None)


@by_keys
def _stating(keys: Keys) -> tuple[list[tuple[str, str]], bool]:
    """The keys that hold a count, each with the count's name, and whether one holds a cost."""
    counts = [(name, count) for name, count in _COUNTS.items() if name in keys]
    return counts, any(name in keys for name in (*_COSTS, _LITELLM_COST))


def _cost(span: Span) -> float | None:
    stated = span.first(*_COSTS)
    if stated is None and not (stated := span.first(_LITELLM_COST)):
        return None
    try:
        return _DOLLARS.validate_python(stated)
    except ValidationError:
        return None


def _tokens(value: object) -> int | None:
    digits = str(value).removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 12 else None
