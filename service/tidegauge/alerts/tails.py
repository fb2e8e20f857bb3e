"""What an alert on `slow` or `costly` says: where the added time or money goes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import Connection

from tidegauge.alerts.alert import Alert, Excess
from tidegauge.alerts.traffic import AppTraffic
from tidegauge.clock import Window
from tidegauge.drift.series import Direction
from tidegauge.drift.tails import MEASURES, Limits, share_beyond
from tidegauge.ledger.measures import COSTS, LATENCIES, SIZES, SPENDINGS, Amount, By, Measure, Part
from tidegauge.ledger.spending import MILLIONTHS
from tidegauge.ledger.totals import Scope, Totals, merge
from tidegauge.rates.definitions import total
from tidegauge.rates.series import Point, points
from tidegauge.stats.histogram import bin_of, top_of
from tidegauge.vocabulary import Layer
from tidegauge.wording import amount, dollars, in_full, moment, seconds

_MOST = 0.5


class _Scale(NamedTuple):
    unit: str
    per_bin: float  # A histogram's values, in that unit.
    amounts: Sequence[Amount]
    per_amount: float
    filter: str
    per_filter: float
    spelled: Callable[[float], str]


_SCALES = {
    LATENCIES: _Scale("seconds", 1e-3, [Amount.TIME], 1e-3, "slower_than_ms", 1e3, seconds),
    COSTS: _Scale("dollars", 1 / MILLIONTHS, [Amount.COST], 1, "dearer_than", 1, dollars),
    SIZES: _Scale(
        "tokens",
        1,
        [Amount.INPUT_TOKENS, Amount.OUTPUT_TOKENS],
        1,
        "more_tokens_than",
        1,
        lambda tokens: f"{amount(tokens)} tokens",
    ),
}


def measured_tail(
    alert: Alert,
    traffic: AppTraffic,
    rate: str,
    limits: Limits,
    window: Window,
    usual: Sequence[Window],
) -> Alert:
    measures = [measure for measure in MEASURES[rate] if measure.name in limits]
    now = {m.name: traffic.totals(window, m) for m in measures}
    before = {m.name: merge(traffic.totals(each, m) for each in usual) for m in measures}
    baseline, current = share_beyond(limits, before), share_beyond(limits, now)
    main = max(measures, key=lambda m: share_beyond({m.name: limits[m.name]}, now).numerator)
    scale, over = _SCALES[main], top_of(limits[main.name]) * _SCALES[main].per_bin

    added = _added(traffic, scale, window, usual)
    whole = (_mean(now[main.name]) - _mean(before[main.name])) * scale.per_bin
    layer = _largest(added, By.LAYER, least=0)
    if sum(value for part, value in added.items() if part.by == By.LAYER) < _MOST * whole:
        layer = None  # Most of it is between the steps, or in steps that were not measured.
    more = added[layer] if layer else whole
    named = layer and _largest(
        added, By.TOOL if layer.name == Layer.TOOL else By.MODEL, _MOST * more
    )
    name = named.name if named else None
    verb = "costs" if scale.unit == "dollars" else "takes"
    where = f" in {layer.name}" if layer else ", which no step accounts for"
    return replace(
        alert,
        summary=f"Requests over {scale.spelled(over)} rose to {in_full(current)} from"
        f" {in_full(baseline)}, since {moment(window.start)}. The average request {verb}"
        f" {scale.spelled(max(more, 0))} more{where}{f', by {name}' if name else ''}",
        rate=rate,
        direction=Direction.RISE,
        layer=Layer(layer.name) if layer else Layer.END_TO_END,
        onset=window.start,
        baseline=baseline,
        current=current,
        excess=Excess(scale.unit, over, more, name),
        reasons=[],
        segment=None,
        version=None,
        changes=traffic.changes(window.start),
        examples=traffic.examples(window, None, None, **beyond(Excess(scale.unit, over))),
    )


def beyond(excess: Excess) -> dict[str, float]:
    """The filter on traces that finds those past the limit."""
    scale = _SCALES[_measure_of(excess)]
    limit = excess.over * scale.per_filter
    return {scale.filter: int(limit) if scale.unit == "tokens" else float(f"{limit:.6g}")}


def tail_points(
    connection: Connection, scope: Scope, window: Window, step: timedelta, rate: str, excess: Excess
) -> list[Point]:
    """The share of requests past an alert's limit, over time."""
    measure = _measure_of(excess)
    limits = {measure.name: bin_of(excess.over / _SCALES[measure].per_bin / top_of(0))}
    return points(
        connection,
        scope,
        window,
        step,
        [measure],
        lambda bins: {rate: share_beyond(limits, {measure.name: bins})},
    )


def _measure_of(excess: Excess) -> Measure[int]:
    return next(measure for measure, scale in _SCALES.items() if scale.unit == excess.unit)


def _added(
    traffic: AppTraffic, scale: _Scale, window: Window, usual: Sequence[Window]
) -> dict[Part, float]:
    """For each layer, model and tool, what the average request spends there more than it did."""
    added: dict[Part, float] = {}
    for windows, sign in (([window], 1), (usual, -1)):
        share = sign * scale.per_amount / (sum(map(traffic.requests, windows)) or 1)
        for (what, part), tally in merge(traffic.totals(w, SPENDINGS) for w in windows).items():
            if what in scale.amounts:
                added[part] = added.get(part, 0) + share * tally.w2
    return added


def _largest(added: dict[Part, float], by: By, least: float) -> Part | None:
    parts = (part for part in added if part.by == by and part.name and added[part] > least)
    return max(parts, key=added.__getitem__, default=None)


def _mean(bins: Totals[int]) -> float:
    weight = total(bins.values()).w
    return sum(top_of(at - 0.5) * tally.w for at, tally in bins.items()) / weight if weight else 0
