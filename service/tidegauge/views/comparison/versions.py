"""A comparison, put together from every frame that both versions have."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection

from tidegauge.clock import DAY, MINUTE, Window
from tidegauge.config.section import Duration
from tidegauge.errors import InputError, NotFoundError
from tidegauge.ledger import catalog, search
from tidegauge.ledger.catalog import Release
from tidegauge.ledger.measures import COSTS, LATENCIES, PATTERNS, SIZES, By
from tidegauge.ledger.totals import Dimension, Scope, totals, totals_by, widen
from tidegauge.rates.definitions import total
from tidegauge.rates.feedback import read_feedback_rates
from tidegauge.rates.series import align
from tidegauge.rates.suite import read_suite
from tidegauge.rates.traffic import TrafficFrame, latencies
from tidegauge.rates.usage import Spend, UsageRow, read_usage
from tidegauge.stats.comparing import distance
from tidegauge.stats.rate import Rate
from tidegauge.traces.fields import Time
from tidegauge.views.comparison.changes import Change, Counted, RatePair, compare_traffic, pair
from tidegauge.views.judges import judge_readings
from tidegauge.views.report import traffic_filter
from tidegauge.vocabulary import Status

_LONGEST_BY_DEFAULT = 30 * DAY
_EXAMPLES = 3
_STRETCHES = 12
_OTHER_HOURS, _OTHER_SEGMENTS = 0.2, 0.05
_HISTOGRAMS = {"time": LATENCIES, "cost": COSTS, "tokens": SIZES}


class CompareQuery(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    app: str = Field(min_length=1)
    version: str | None = Field(None, description="Default: the newest")
    against: str | None = Field(None, description="Default: the one before it")
    environment: str | None = None
    segment: str | None = None
    window: Duration | None = Field(None, description="Default: all of both, up to 30 days")
    start: Time | None = None
    end: Time | None = None


@dataclass(frozen=True)
class Side:
    """One version's requests, and what they used."""

    frame: TrafficFrame
    latency_ms: dict[str, float | None]
    cost_per_request: float | None
    spend: Spend
    layers: list[UsageRow]


@dataclass(frozen=True)
class SuiteChanges:
    """Between each version's latest run."""

    suite: str
    environment: str
    success: RatePair
    broken: list[str]
    fixed: list[str]


@dataclass(frozen=True)
class Opinions:
    """Those who rate chose to, and a judge is a model: neither is evidence for a gate."""

    feedback: dict[str, RatePair]
    judges: dict[str, RatePair]


@dataclass(frozen=True)
class Comparison:
    app: str
    environment: str
    version: str
    against: str
    changes: list[Change]
    warnings: list[str]
    rates: dict[str, RatePair]
    usage: dict[str, Side]  # Under `version` and `against`.
    suites: list[SuiteChanges]
    not_gate_evidence: Opinions


def compare(connection: Connection, query: CompareQuery, now: datetime) -> Comparison:
    environment = catalog.resolve_environment(connection, query.app, query.environment)
    releases = catalog.known(connection, query.app)
    version, against = _versions(query, releases, environment)
    new, old = (Scope(query.app, environment, each, query.segment) for each in (version, against))
    own = [r for r in releases if r.version in (version, against) and r.environment == environment]
    window = _window(query, [each for each in own if not each.suite], now)
    rates, changes = compare_traffic(*(_counted(connection, s, window) for s in (new, old)))
    return Comparison(
        query.app,
        environment,
        version,
        against,
        [_with_examples(connection, each, new, window, now) for each in changes],
        list(_warnings(connection, new, old, window, now)),
        rates,
        {"version": _side(connection, new, window), "against": _side(connection, old, window)},
        list(_suites(connection, new, old, releases)),
        _opinions(connection, new, old, window),
    )


def _versions(query: CompareQuery, releases: list[Release], environment: str) -> tuple[str, str]:
    oldest_first = sorted(releases, key=lambda release: release.first_seen)
    seen = list(dict.fromkeys(each.version for each in oldest_first if each.version))
    listed = ", ".join(seen[-10:]) or "none"
    for name in (query.version, query.against):
        if name and name not in seen:
            detail = f"{query.app} has no version {name!r}; the latest are: {listed}"
            raise NotFoundError(detail, "unknown_version")
    live = (
        r.version
        for r in oldest_first
        if r.version and not r.suite and r.environment == environment
    )
    order = list(live) or seen
    version = query.version or next(reversed(order), "")
    earlier = order[: order.index(version)] if version in order else order
    against = query.against or next(reversed(earlier), "")
    if not against or against == version:
        detail = f"name two versions of {query.app} to compare; it has: {listed}"
        raise InputError(detail, "two_versions_needed")
    return version, against


def _window(query: CompareQuery, live: list[Release], now: datetime) -> Window:
    end = max((each.last_seen for each in live), default=now)
    start = min((each.first_seen for each in live), default=now)
    if query.window or query.start or query.end:
        return widen(Window.of(query.start, query.end, query.window or DAY, now), now)
    return widen(Window(max(start, end - _LONGEST_BY_DEFAULT), end + MINUTE), now)


def _counted(connection: Connection, scope: Scope, window: Window) -> Counted:
    bins = {name: totals(connection, scope, window, each) for name, each in _HISTOGRAMS.items()}
    return Counted(totals(connection, scope, window, PATTERNS), bins)


def _with_examples(
    connection: Connection, change: Change, scope: Scope, window: Window, now: datetime
) -> Change:
    wanted = search.TraceFilter.model_validate(dict(traffic_filter(scope, window)) | change.filter)
    found = search.page(connection, wanted, now, _EXAMPLES)[0] if change.worse else []
    return replace(change, examples=tuple(entry.id for entry in found))


def _warnings(
    connection: Connection, new: Scope, old: Scope, window: Window, now: datetime
) -> Iterator[str]:
    whole, step = align(window, None, now, most=_STRETCHES)

    def apart(by: Dimension, period: Window, **more: timedelta) -> float:
        mixes = (totals_by(connection, s, period, PATTERNS, by, **more) for s in (new, old))
        return distance(*({k: total(v.values()) for k, v in mix.items()} for mix in mixes))

    for scope in (new, old):
        if not totals(connection, scope, window, PATTERNS):
            yield f"Version {scope.version} has no live requests in this window"
    if apart("minute", whole, step=step) > _OTHER_HOURS:
        yield (
            "The two versions served different hours, so a difference may come from the time of"
            " day, or from anything else that changed meanwhile"
        )
    if apart("segment", window) > _OTHER_SEGMENTS:
        yield (
            "The two versions served different segments, so a difference may come from who was"
            " asking. Compare them one segment at a time"
        )


def _side(connection: Connection, scope: Scope, window: Window) -> Side:
    usage = read_usage(connection, scope, window, By.LAYER)
    cost, requests = usage.spend.cost, usage.frame.estimated_requests
    return Side(
        usage.frame,
        latencies(totals(connection, scope, window, LATENCIES)),
        cost / requests if cost is not None and requests else None,
        usage.spend,
        usage.rows,
    )


def _suites(
    connection: Connection, new: Scope, old: Scope, releases: list[Release]
) -> Iterator[SuiteChanges]:
    """In whichever environment both versions ran one: suites often have their own."""
    ran = (
        {(r.suite, r.environment) for r in releases if r.suite and r.version == s.version}
        for s in (new, old)
    )
    for suite, environment in sorted(set.intersection(*ran)):
        after, before = (
            read_suite(connection, replace(scope, environment=environment, segment=None), suite)
            for scope in (new, old)
        )
        passes, passed = (
            {c.case for c in r.cases if c.status is Status.PASS} for r in (after, before)
        )
        yield SuiteChanges(
            suite,
            environment,
            pair(after.rates["success"], before.rates["success"]),
            broken=sorted(passed - passes),
            fixed=sorted(passes & {each.case for each in before.cases} - passed),
        )


def _opinions(connection: Connection, new: Scope, old: Scope, window: Window) -> Opinions:
    after, before = (read_feedback_rates(connection, scope, window).rates for scope in (new, old))
    judged, judged_before = (
        {
            each.frame.judge or "": each.rates["pass"]
            for each in judge_readings(connection, scope, window)
        }
        for scope in (new, old)
    )
    nothing = Rate(0, 0)
    return Opinions(
        {name: pair(after[name], before[name]) for name in after},
        {
            name: pair(judged.get(name, nothing), judged_before.get(name, nothing))
            for name in sorted(judged.keys() | judged_before.keys())
        },
    )
