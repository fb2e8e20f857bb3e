"""What one request adds to the rollups of usage."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from tidegauge.ledger.entry import Entry
from tidegauge.ledger.measures import Amount, By, Part, Spending, Timing
from tidegauge.stats.histogram import bin_of
from tidegauge.vocabulary import Layer, Status

WHOLE = Part()
MILLIONTHS = 10**6


class Added(NamedTuple):
    counts: dict[Spending | Timing, int]
    sums: dict[Spending, float]


def added_by(entry: Entry) -> Added:
    counts: defaultdict[Spending | Timing, int] = defaultdict(int)
    sums: defaultdict[Spending, float] = defaultdict(float)
    for use in entry.uses or ():
        amounts = (
            (Amount.INPUT_TOKENS, use.input_tokens),
            (Amount.OUTPUT_TOKENS, use.output_tokens),
            (Amount.COST, use.cost),
            (Amount.TIME, use.latency_ms),
        )
        for part in _parts(use.layer, use.model, use.tool):
            counts[Spending(Amount.REQUESTS, part)] = 1
            counts[Spending(Amount.CALLS, part)] += 1
            if use.is_unpriced:
                counts[Spending(Amount.UNPRICED_CALLS, part)] += 1
            if use.latency_ms is not None and part is not WHOLE:
                counts[Timing(bin_of(use.latency_ms), part)] += 1
            for amount, value in amounts:
                if value is not None and part is not WHOLE:
                    sums[Spending(amount, part)] += value
    if entry.cost is not None:
        sums[Spending(Amount.COST, WHOLE)] = entry.cost
        if entry.pattern.status(Layer.END_TO_END) is Status.FAIL:
            sums[Spending(Amount.FAILED_COST, WHOLE)] = entry.cost
    return Added(counts, sums)


@lru_cache(maxsize=4096)
def _parts(layer: Layer, model: str | None, tool: str | None) -> tuple[Part, ...]:
    """A request's own `calls` are those of models."""
    of_model = () if model is None else (Part(By.MODEL, model), WHOLE)
    return Part(By.LAYER, layer), *of_model, *(() if tool is None else (Part(By.TOOL, tool),))
