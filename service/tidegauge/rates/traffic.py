"""The traffic frame: every request received in a window, weighted by 1 / its sample rate."""

from dataclasses import asdict, dataclass
from typing import Annotated

from pydantic import BeforeValidator
from sqlalchemy import Connection

from tidegauge.clock import Window
from tidegauge.rates.definitions import all_rates, status_counts, total
from tidegauge.rates.frame import Frame, Reading
from tidegauge.stats.histogram import quantile
from tidegauge.traces.rollups import Measure
from tidegauge.traces.totals import Scope, Totals, totals
from tidegauge.vocabulary import FrameKind, Layer, Reason, Status

PERCENTILES = (50, 90, 95, 99)
POPULATION = "Requests that ended in the window, suites apart"
SELECTION = "all_received"


@dataclass(frozen=True, kw_only=True)
class TrafficFrame(Frame):
    requests: int
    estimated_requests: float
    weights: dict[str, int]  # Requests by where their sample rate came from.
    checks: list[str]


@dataclass(frozen=True)
class TokenCount:
    """Over the requests that stated one. `total` and `mean` are weighted."""

    requests: int
    total: float | None
    mean: float | None


@dataclass(frozen=True)
class Cause:
    layer: Layer
    reason: Annotated[Reason, BeforeValidator(lambda code: Reason.stored(code))]
    requests: int


@dataclass(frozen=True)
class TrafficReading(Reading):
    frame: TrafficFrame
    layers: dict[Layer, dict[Status, int]]
    reasons: list[Cause]
    latency_ms: dict[str, float | None]
    tokens: dict[str, TokenCount]


def read_traffic(connection: Connection, scope: Scope, window: Window) -> TrafficReading:
    patterns = totals(connection, scope, window, Measure.PATTERN)
    traits = totals(connection, scope, window, Measure.TRAIT)
    everything, weights = total(patterns.values()), of_kind("weight", traits)
    if unweighted := everything.n - sum(weights.values()):
        weights["none"] = unweighted
    frame = TrafficFrame(
        kind=FrameKind.TRAFFIC,
        population=POPULATION,
        selection=SELECTION,
        **asdict(scope),
        **asdict(window),
        requests=everything.n,
        estimated_requests=everything.w,
        weights=weights,
        checks=sorted(of_kind("checks", traits)),
    )
    return TrafficReading(
        frame,
        all_rates(patterns),
        status_counts(patterns),
        causes(totals(connection, scope, window, Measure.CAUSE)),
        latencies(totals(connection, scope, window, Measure.LATENCY)),
        token_counts(totals(connection, scope, window, Measure.TOKENS)),
    )


def of_kind(kind: str, traits: Totals) -> dict[str, int]:
    """The requests with each value of one kind of trait."""
    pairs = ((key.partition(":"), tally.n) for key, tally in traits.items())
    return {value: n for (name, _, value), n in pairs if name == kind}


def causes(counts: Totals) -> list[Cause]:
    """The commonest first. `layer_failed` says nothing that the others do not."""
    found = []
    for key, tally in sorted(counts.items(), key=lambda item: (-item[1].n, item[0])):
        layer, _, reason = key.partition(":")
        if reason != Reason.LAYER_FAILED:
            found.append(Cause(Layer(layer), Reason.stored(reason), tally.n))
    return found


def latencies(bins: Totals) -> dict[str, float | None]:
    weights = {int(index): tally.w for index, tally in bins.items()}
    return {f"p{percentile}": quantile(weights, percentile / 100) for percentile in PERCENTILES}


def token_counts(sums: Totals) -> dict[str, TokenCount]:
    def count(side: str) -> TokenCount:
        if side not in sums:
            return TokenCount(0, None, None)
        requests, weight, tokens = sums[side]
        return TokenCount(requests, tokens, tokens / weight)

    return {side: count(side) for side in ("input", "output")}
