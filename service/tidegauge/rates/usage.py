"""Time, tokens and money in the traffic frame, by model, layer, tool, version or segment."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from tidegauge.clock import Window
from tidegauge.ledger.measures import (
    LATENCIES,
    PATTERNS,
    SPENDINGS,
    TIMINGS,
    TOKENS,
    Amount,
    By,
    Part,
    Spending,
    Timing,
)
from tidegauge.ledger.spending import WHOLE
from tidegauge.ledger.totals import Dimension, Measured, Patterns, Scope, Totals, totals, totals_by
from tidegauge.rates.definitions import split, total
from tidegauge.rates.traffic import TrafficFrame, traffic_frame
from tidegauge.stats.histogram import quantile
from tidegauge.stats.rate import Tally
from tidegauge.traces.usage import sum_of
from tidegauge.vocabulary import Layer

_NOTHING = Tally()


@dataclass(frozen=True, kw_only=True)
class UsageRow:
    """Counts are as observed. Tokens, cost and time are weighted, and null where none is known.

    For a model, layer or tool, `latency_ms` is that of its calls. For a version or segment it is
    that of whole requests, and `calls` are those of models.
    """

    key: str | None
    requests: int
    calls: int
    input_tokens: float | None
    output_tokens: float | None
    cost: float | None
    unpriced_calls: int
    latency_ms: dict[str, float | None]
    time_ms: float | None = None  # Of all its calls together.


@dataclass(frozen=True)
class Spend:
    """In US dollars, weighted. With `unpriced_calls`, each is less than the true cost."""

    cost: float | None
    cost_of_failed: float | None
    cost_per_answered: float | None
    unpriced_calls: int


@dataclass(frozen=True)
class Breakdown:
    spend: Spend
    layers: list[UsageRow]
    models: list[UsageRow]
    tools: list[UsageRow]


@dataclass(frozen=True)
class UsageReading:
    frame: TrafficFrame
    by: By
    rows: list[UsageRow]
    spend: Spend


def read_usage(connection: Connection, scope: Scope, window: Window, by: By) -> UsageReading:
    patterns = totals(connection, scope, window, PATTERNS)
    spendings = totals(connection, scope, window, SPENDINGS)
    if by in (By.VERSION, By.SEGMENT):
        rows = _ordered(_of_requests(connection, scope, window, by))
    else:
        rows = _rows_by(by, spendings, totals(connection, scope, window, TIMINGS))
    return UsageReading(
        traffic_frame(connection, scope, window, patterns), by, rows, _spend(spendings, patterns)
    )


def read_breakdown(connection: Connection, scope: Scope, window: Window) -> Breakdown:
    found = Measured(connection, scope, window, PATTERNS, SPENDINGS, TIMINGS)
    return breakdown(found[PATTERNS], found[SPENDINGS], found[TIMINGS])


def breakdown(
    patterns: Patterns, spendings: Totals[Spending], timings: Totals[Timing]
) -> Breakdown:
    rows = (_rows_by(by, spendings, timings) for by in (By.LAYER, By.MODEL, By.TOOL))
    return Breakdown(_spend(spendings, patterns), *rows)


def _rows_by(by: By, spendings: Totals[Spending], timings: Totals[Timing]) -> list[UsageRow]:
    """A row for each model, layer or tool: layers in their order, and others the dearest first."""
    bins: defaultdict[Part, dict[int, Tally]] = defaultdict(dict)
    for timing, tally in timings.items():
        bins[timing.part][timing.bin] = tally
    parts = {each.part for each in spendings if each.part.by == by}
    rows = _ordered(_row(part.name, part, spendings, bins[part]) for part in parts)
    order: dict[str | None, int] = {layer: at for at, layer in enumerate(Layer)}
    return sorted(rows, key=lambda row: order.get(row.key, 0)) if by is By.LAYER else rows


def sum_of_rows(key: str, rows: Sequence[UsageRow]) -> UsageRow:
    """Percentiles do not add up, and a request may be in several of the rows."""
    return UsageRow(
        key=key,
        requests=max(row.requests for row in rows),
        calls=sum(row.calls for row in rows),
        input_tokens=sum_of(row.input_tokens for row in rows),
        output_tokens=sum_of(row.output_tokens for row in rows),
        cost=sum_of(row.cost for row in rows),
        unpriced_calls=sum(row.unpriced_calls for row in rows),
        latency_ms={},
    )


def _spend(spendings: Totals[Spending], patterns: Patterns) -> Spend:
    cost = _sum(spendings.get(Spending(Amount.COST, WHOLE)))
    failed = _sum(spendings.get(Spending(Amount.FAILED_COST, WHOLE))) or 0.0
    answered = split("answer", patterns)[0].w
    return Spend(
        cost,
        None if cost is None else failed,
        None if cost is None or not answered else cost / answered,
        spendings.get(Spending(Amount.UNPRICED_CALLS, WHOLE), _NOTHING).n,
    )


def _of_requests(
    connection: Connection, scope: Scope, window: Window, by: By
) -> Iterator[UsageRow]:
    split_by: Dimension = "version" if by is By.VERSION else "segment"
    spendings = totals_by(connection, scope, window, SPENDINGS, split_by)
    latencies = totals_by(connection, scope, window, LATENCIES, split_by)
    tokens = totals_by(connection, scope, window, TOKENS, split_by)
    for group, patterns in totals_by(connection, scope, window, PATTERNS, split_by).items():
        yield replace(
            _row(group[0], WHOLE, spendings.get(group, {}), latencies.get(group, {})),
            requests=total(patterns.values()).n,
            input_tokens=_sum(tokens.get(group, {}).get("input")),
            output_tokens=_sum(tokens.get(group, {}).get("output")),
        )


def _row(name: str, part: Part, spendings: Totals[Spending], bins: Mapping[int, Tally]) -> UsageRow:
    def count(amount: Amount) -> int:
        return spendings.get(Spending(amount, part), _NOTHING).n

    def summed(amount: Amount) -> float | None:
        return _sum(spendings.get(Spending(amount, part)))

    weights = {index: tally.w for index, tally in bins.items()}
    return UsageRow(
        key=name or None,
        requests=count(Amount.REQUESTS),
        calls=count(Amount.CALLS),
        input_tokens=summed(Amount.INPUT_TOKENS),
        output_tokens=summed(Amount.OUTPUT_TOKENS),
        cost=summed(Amount.COST),
        unpriced_calls=count(Amount.UNPRICED_CALLS),
        latency_ms={"p50": quantile(weights, 0.5), "p95": quantile(weights, 0.95)},
        time_ms=summed(Amount.TIME),
    )


def _sum(tally: Tally | None) -> float | None:
    """Rounded, since what was taken back may leave a trace of itself in the last digits."""
    return None if tally is None else max(round(tally.w2, 12), 0.0)


def _ordered(rows: Iterable[UsageRow]) -> list[UsageRow]:
    return sorted(rows, key=lambda row: (-(row.cost or 0), -row.calls, row.key or ""))
