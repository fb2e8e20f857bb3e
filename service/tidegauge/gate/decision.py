"""Deciding a policy. Only evidence that is wholly within a limit passes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

from sqlalchemy import Connection

from tidegauge.clock import Window, spell_duration
from tidegauge.gate.policy import MAX_AGE, Criterion, Policy
from tidegauge.ledger import catalog
from tidegauge.ledger.measures import PATTERNS
from tidegauge.ledger.totals import Scope, totals
from tidegauge.rates.definitions import all_rates, blind_rate
from tidegauge.rates.frame import RateQuery
from tidegauge.rates.suite import SuiteFrame, read_suite
from tidegauge.rates.tails import Beyond, count_beyond
from tidegauge.rates.traffic import TrafficFrame, read_traffic
from tidegauge.revisits import revisit as revisits
from tidegauge.revisits.reading import Responses, RevisitFrame, read_revisit
from tidegauge.stats.rate import Bounds, Rate, difference
from tidegauge.vocabulary import FrameKind, Layer, Sign, Word
from tidegauge.wording import counts, moment, percent, span

_ROUNDING = 1e-12
_MOSTLY = 0.5


class Decision(Word):
    """The worst first."""

    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"
    PASS = "pass"


@dataclass(frozen=True)
class OtherDraw:
    revisit: str
    plan: str
    drawn_at: datetime
    observed: Rate


@dataclass(frozen=True, kw_only=True)
class Ruling:
    """`bounds` are what was held against the limit: of the rate, or of its increase."""

    frame: FrameKind
    rate: str
    decision: Decision
    reason: str
    observed: Rate
    bounds: Bounds | None
    evidence: TrafficFrame | SuiteFrame | RevisitFrame
    against: Rate | None = None
    other_draws: list[OtherDraw] = field(default_factory=list)


@dataclass(frozen=True)
class Gated:
    decision: Decision
    criteria: list[Ruling]


@dataclass(frozen=True)
class _Evidence:
    frame: TrafficFrame | SuiteFrame | RevisitFrame
    observed: Rate
    bounds: Bounds | None
    doubts: list[str]  # Any of which makes it inconclusive.
    against: Rate | None = None
    other_draws: list[OtherDraw] = field(default_factory=list)


def decide(connection: Connection, policy: Policy, now: datetime) -> Gated:
    rulings = []
    for criterion in policy.criteria:
        named = criterion.model_dump(include={"frame", "window", "suite", "run", "plan"})
        query = RateQuery(**named, **policy.model_dump(exclude={"criteria"}))
        evidence = _EVIDENCE[criterion.frame](connection, query, criterion, now)
        if not evidence.observed.denominator:
            evidence = replace(evidence, doubts=[*evidence.doubts, *_misnamed(connection, policy)])
        rulings.append(_ruling(criterion, evidence))
    return Gated(min((each.decision for each in rulings), key=list(Decision).index), rulings)


def _misnamed(connection: Connection, policy: Policy) -> Iterator[str]:
    """A slip in a name looks like a lack of data."""
    releases = catalog.known(connection)
    for kind, name in policy.model_dump(exclude={"criteria"}, exclude_none=True).items():
        seen = [*dict.fromkeys(getattr(each, kind) for each in releases)]
        if name not in seen:
            latest = ", ".join(filter(None, seen[:5])) or "none"
            yield f"no trace has the {kind} {name!r} (last seen: {latest})"
            return
        releases = [each for each in releases if getattr(each, kind) == name]


def _ruling(criterion: Criterion, evidence: _Evidence) -> Ruling:
    most = criterion.max_increase if criterion.against else criterion.max
    floor = -1.0 if criterion.min is None else criterion.min - _ROUNDING
    ceiling = 1.0 if most is None else most + _ROUNDING
    if evidence.doubts or evidence.bounds is None or evidence.observed.value is None:
        decision, reason = Decision.INCONCLUSIVE, "; ".join(evidence.doubts) or "there is no data"
    else:
        low, high = evidence.bounds
        if floor <= low and high <= ceiling:
            decision, place = Decision.PASS, "within"
        elif high < floor or low > ceiling:
            decision, place = Decision.FAIL, "beyond"
        else:
            decision, place = Decision.INCONCLUSIVE, "on both sides of"
        what = f"the increase over {criterion.against}" if criterion.against else "the rate"
        limits = (percent(limit) for limit in (criterion.min, most) if limit is not None)
        found = percent(low) if low == high else span(evidence.bounds)
        reason = f"{what}, {found}, is {place} the limit of {' to '.join(limits)}"
    return Ruling(
        frame=criterion.frame,
        rate=criterion.rate,
        decision=decision,
        reason=reason,
        observed=evidence.observed,
        bounds=evidence.bounds,
        evidence=evidence.frame,
        against=evidence.against,
        other_draws=evidence.other_draws,
    )


def _traffic(db: Connection, query: RateQuery, criterion: Criterion, now: datetime) -> _Evidence:
    scope, window, name = query.scope(db), query.period(now), criterion.rate
    reading = read_traffic(db, scope, window)
    if criterion.beyond is not None:
        count = partial(count_beyond, db, window=window, name=name, limit=criterion.beyond, now=now)
        other = count(replace(scope, version=criterion.against)) if criterion.against else None
        return _tail(reading.frame, count(scope), other)
    observed, doubts = reading.rates[name], list(_unseen_in_traffic(db, scope, window, name))
    if not criterion.against:
        return _Evidence(reading.frame, observed, observed.interval, doubts)
    scope = replace(scope, version=criterion.against)
    others = read_traffic(db, scope, window).rates
    doubts += (f"in {scope.version}, {d}" for d in _unseen_in_traffic(db, scope, window, name))
    return _Evidence(
        reading.frame, observed, difference(observed, others[name]), doubts, others[name]
    )


def _tail(frame: TrafficFrame, own: Beyond, other: Beyond | None) -> _Evidence:
    """A request of unknown time or cost may be on either side, and is never taken for free."""
    doubts = [
        f"the time or cost of most is unknown ({each.unknown}/{each.rate.denominator})"
        for each in filter(None, (own, other))
        if each.unknown > _MOSTLY * each.rate.denominator
    ]
    if other:
        least, most = difference(own.rate, other.highest), difference(own.highest, other.rate)
    else:
        least, most = own.rate.interval, own.highest.interval
    bounds = (least[0], most[1]) if least and most else None
    return _Evidence(frame, own.rate, bounds, doubts, other.rate if other else None)


def _suite(db: Connection, query: RateQuery, criterion: Criterion, now: datetime) -> _Evidence:
    reading = read_suite(db, query.scope(db), query.suite, query.run)
    frame, observed = reading.frame, reading.rates[criterion.rate]
    doubts = list(_unseen(criterion.rate, reading.rates))
    if frame.missing:
        erased = ", or had one erased" if frame.erased else ""
        doubts.append(f"{frame.missing} of {frame.cases} cases sent no trace{erased}")
    if frame.missing and frame.run is None and not (frame.traces or frame.erased):
        doubts.append("run the whole suite for this version, without --failed")
    if frame.partial:
        doubts.append("the run tried only the cases that had failed; run the whole suite")
    if frame.unmet:
        doubts.append(f"cases were added or changed after the run: {', '.join(frame.unmet[:5])}")
    if criterion.max_age and frame.end and now - frame.end > criterion.max_age:
        doubts.append(f"the run ended at {moment(frame.end)}, before `max_age`")
    if observed.value is None:
        return _Evidence(frame, observed, None, doubts)
    # A case whose expectation went unchecked is no success, and may be a failure.
    open_cases = frame.unchecked / observed.denominator if "failure." in criterion.rate else 0
    return _Evidence(frame, observed, (observed.value, min(observed.value + open_cases, 1)), doubts)


def _revisit(db: Connection, query: RateQuery, criterion: Criterion, now: datetime) -> _Evidence:
    reading = read_revisit(db, query)
    frame, observed = reading.frame, reading.rates[criterion.rate]
    if frame.revisit is None:
        return _Evidence(frame, observed, None, ["no revisit has been drawn"])
    revisit, max_age = revisits.find(db, frame.revisit), criterion.max_age or MAX_AGE
    doubts = [] if observed.denominator else ["no drawn item has a human verdict on this"]
    if revisit.age(now) > max_age:
        doubts.append(f"the revisit's window ended over {spell_duration(max_age)} ago")
    others = [
        OtherDraw(
            each.id,
            each.plan,
            each.drawn_at,
            Responses.load(db, each).rates(query.version)[criterion.rate],
        )
        for each in revisits.search(db, app=revisit.app, environment=revisit.environment)
        if each.id != revisit.id and each.start < revisit.end and revisit.start < each.end
    ]
    exact = None if observed.value is None else (observed.value, observed.value)
    return _Evidence(frame, observed, observed.worst_case or exact, doubts, other_draws=others)


def _unseen_in_traffic(db: Connection, scope: Scope, window: Window, name: str) -> Iterator[str]:
    """A sign leaves its layer unverified, though all could be seen."""
    patterns = totals(db, scope, window, PATTERNS)
    blind = {f"unverified.{layer}": blind_rate(layer, patterns) for layer in Layer}
    return _unseen(name, all_rates(patterns, interval=False) | blind)


def _unseen(name: str, rates: dict[str, Rate]) -> Iterator[str]:
    """A rate is low for no good reason where what it counts could not have been seen."""
    kind, _, layer = name.partition(".")
    if not rates["answer"].denominator:
        yield "there is no data"
    elif kind == "sign" and not rates[name].denominator:
        yield f"no request had {Sign[layer.upper()].needs}, or the sign is switched off"
    elif kind in ("failure", "first_failure"):
        unverified = rates[f"unverified.{layer}"]
        if not unverified.denominator:
            yield f"the {layer} layer ran in no request"
        elif (unverified.value or 0) > _MOSTLY:
            yield f"the {layer} layer is mostly unverified ({counts(unverified)})"
    elif (
        name in ("answer", "abstention", "refusal") and (rates["undetermined"].value or 0) > _MOSTLY
    ):
        yield f"most outcomes are undetermined ({counts(rates['undetermined'])})"


_EVIDENCE = {FrameKind.TRAFFIC: _traffic, FrameKind.SUITE: _suite, FrameKind.REVISIT: _revisit}
