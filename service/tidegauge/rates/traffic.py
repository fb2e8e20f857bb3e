"""The traffic frame: every request received in a window, weighted by 1 / its sample rate."""

from collections import Counter
from dataclasses import asdict, dataclass

from sqlalchemy import Connection

from tidegauge.clock import Window
from tidegauge.ledger.measures import (
    FAILURES,
    LATENCIES,
    PATTERNS,
    TOKENS,
    TRAITS,
    About,
    Failure,
    Trait,
)
from tidegauge.ledger.totals import Measured, Patterns, Scope, Totals, totals
from tidegauge.rates.definitions import all_rates, status_counts, total
from tidegauge.rates.frame import Frame, Reading
from tidegauge.stats.histogram import quantile
from tidegauge.traces.assessment import AnyReason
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
    reason: AnyReason
    requests: int


@dataclass(frozen=True)
class TrafficReading(Reading):
    frame: TrafficFrame
    layers: dict[Layer, dict[Status, int]]
    reasons: list[Cause]
    latency_ms: dict[str, float | None]
    tokens: dict[str, TokenCount]


def read_traffic(connection: Connection, scope: Scope, window: Window) -> TrafficReading:
    found = Measured(connection, scope, window, PATTERNS, FAILURES, LATENCIES, TOKENS)
    patterns = found[PATTERNS]
    return TrafficReading(
        traffic_frame(connection, scope, window, patterns),
        all_rates(patterns),
        status_counts(patterns),
        causes(found[FAILURES]),
        latencies(found[LATENCIES]),
        token_counts(found[TOKENS]),
    )


def traffic_frame(
    connection: Connection, scope: Scope, window: Window, patterns: Patterns
) -> TrafficFrame:
    traits = totals(connection, scope, window, TRAITS)
    everything, weights = total(patterns.values()), dict(requests_by(About.WEIGHT, traits))
    if unweighted := everything.n - sum(weights.values()):
        weights["none"] = unweighted
    return TrafficFrame(
        kind=FrameKind.TRAFFIC,
        population=POPULATION,
        selection=SELECTION,
        **asdict(scope),
        **asdict(window),
        requests=everything.n,
        estimated_requests=everything.w,
        weights=weights,
        checks=sorted(requests_by(About.CHECKS, traits)),
    )


def requests_by(about: About, traits: Totals[Trait]) -> Counter[str]:
    """The requests with each value of one kind of trait."""
    requests: Counter[str] = Counter()
    for trait, tally in traits.items():
        requests.update(dict.fromkeys(trait.values if trait.about == about else (), tally.n))
    return requests


def causes(failures: Totals[Failure]) -> list[Cause]:
    """The commonest first. `layer_failed` says nothing that the others do not."""
    ordered = sorted(failures.items(), key=lambda item: (-item[1].n, item[0]))
    return [Cause(*each, tally.n) for each, tally in ordered if each.reason != Reason.LAYER_FAILED]


def latencies(bins: Totals[int]) -> dict[str, float | None]:
    weights = {index: tally.w for index, tally in bins.items()}
    return {f"p{percentile}": quantile(weights, percentile / 100) for percentile in PERCENTILES}


def token_counts(sums: Totals[str]) -> dict[str, TokenCount]:
    def count(side: str) -> TokenCount:
        if side not in sums:
            return TokenCount(0, None, None)
        requests, weight, tokens = sums[side]
        return TokenCount(requests, tokens, tokens / weight)

    return {side: count(side) for side in ("input", "output")}
