"""What a revisit found, beside what the checks and the feedback say of the same window."""

import math
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from sqlalchemy import Connection

from tidegauge.ledger.measures import PATTERNS
from tidegauge.ledger.totals import totals, widen
from tidegauge.rates.definitions import rate
from tidegauge.rates.feedback import read_feedback_rates
from tidegauge.revisits.reading import EVENTS, FAILURE, Responses, RevisitReading
from tidegauge.revisits.revisit import Item, Revisit
from tidegauge.stats.agreement import Kappa, kappa
from tidegauge.stats.rate import Rate, complement
from tidegauge.stats.survey import Unit, estimate, sample_size
from tidegauge.store.memo import Memo
from tidegauge.store.stamps import Subject, Topic, stamp_of
from tidegauge.vocabulary import FrameKind, Layer, Sign

_MARGINS = (0.1, 0.05, 0.02)


@dataclass(frozen=True)
class Side:
    """The share of requests that went badly, as one frame sees it."""

    frame: FrameKind
    counts: str
    rate: Rate
    misses: str


@dataclass(frozen=True)
class Disagreement:
    trace_id: str
    verdicts: dict[str, str | None]


@dataclass(frozen=True)
class Results:
    """`checks` is how the automatic checks fared against people, with the design's weights."""

    reading: RevisitReading
    failure_by_segment: dict[str, Rate]
    failure_by_sign: dict[str, Rate]  # Among the requests with each sign, and under `none`.
    side_by_side: list[Side]
    checks: dict[str, Rate]
    reviewer_kappa: Kappa
    disagreements: list[Disagreement]
    size_for_margin: dict[float, int]  # Never more than there are requests to draw.
    margins_out_of_reach: list[float]  # Even of all of those, which are a sample themselves.


_found = Memo[tuple[Rate, Results]](5_000, lambda found: 50 + len(found[1].disagreements))


def results(connection: Connection, revisit: Revisit, now: datetime) -> Results:
    stamp = stamp_of(connection, Subject(Topic.LABELS, revisit.app))
    failed, found = _found.get(
        connection, revisit.id, stamp, lambda: _of_labels(Responses.load(connection, revisit))
    )
    return replace(found, side_by_side=_side_by_side(connection, revisit, failed, now))


def _of_labels(responses: Responses) -> tuple[Rate, Results]:
    """The failure rate, and all but what is read from traffic."""
    revisit = responses.revisit
    is_failure = EVENTS["reviewer"][FAILURE]
    failed = responses.rate(is_failure)
    twice = {key: both[:2] for key, both in responses.verdicts.items() if len(both) > 1}
    expected = min(max(failed.value, 0.05), 0.95) if failed.value is not None else 0.5
    needed = {margin: sample_size(margin, expected, _requests(responses)) for margin in _MARGINS}
    return failed, Results(
        responses.reading(),
        failure_by_segment={
            name: responses.rate(is_failure, lambda item: item.segment == name)  # noqa: B023
            for name in sorted({item.segment for item in responses.items})
        },
        failure_by_sign={
            name: responses.rate(is_failure, partial(_shows, sign))
            for name, sign in (*((sign.value, sign) for sign in Sign), ("none", None))
        },
        side_by_side=[],
        checks=_checks(responses),
        reviewer_kappa=kappa([(first.verdict, second.verdict) for first, second in twice.values()]),
        disagreements=[
            Disagreement(key, {label.labeller: label.verdict for label in both})
            for key, both in twice.items()
            if both[0].verdict != both[1].verdict
        ],
        size_for_margin={margin: min(n, revisit.population_size) for margin, n in needed.items()},
        margins_out_of_reach=[
            margin for margin, n in needed.items() if n > revisit.population_size
        ],
    )


def _requests(responses: Responses) -> int:
    """How many the sample stands for, with those that their sender or a judge left out."""
    weights = (1 / (item.probability * item.sample_rate) for item in responses.items)
    return max(round(math.fsum(weights)), responses.revisit.population_size)


def _shows(sign: Sign | None, item: Item) -> bool:
    signs = item.pattern.signs
    return sign in signs if sign else not signs


def _side_by_side(
    connection: Connection, revisit: Revisit, failed: Rate, now: datetime
) -> list[Side]:
    scope, window = revisit.scope, widen(revisit.window, now)
    checked = rate(FAILURE, totals(connection, scope, window, PATTERNS))
    satisfied = read_feedback_rates(connection, scope, window).rates["satisfaction"]
    return [
        Side(
            FrameKind.REVISIT,
            f"Failed by its {revisit.respondent}",
            failed,
            "Items that nobody answered; the worst case allows for them",
        ),
        Side(
            FrameKind.TRAFFIC,
            "Failed an automatic check",
            checked,
            "Wrong answers that the trace's own evidence does not contradict",
        ),
        Side(
            FrameKind.FEEDBACK,
            "Rated as unsatisfying",
            complement(satisfied),
            "Everyone who did not rate, and those who were misled without knowing",
        ),
    ]


def _checks(responses: Responses) -> dict[str, Rate]:
    """Of the failures, those caught; of the alarms, those confirmed; of those, the layer right."""
    units: dict[str, list[Unit]] = {"agreed": [], "caught": [], "confirmed": [], "same_layer": []}

    def add(name: str, item: Item, event: bool, among: bool) -> None:
        units[name].append(Unit(item.stratum, event, item.sample_rate, among))

    for item in responses.items:
        if label := responses.counted(item):
            blamed = item.pattern.first_failure
            failed, flagged = label.verdict == "fail", blamed is not None
            add("agreed", item, failed == flagged, True)
            add("caught", item, flagged, failed)
            add("confirmed", item, failed, flagged)
            add("same_layer", item, blamed == (label.layer or Layer.END_TO_END), failed and flagged)
    return {name: estimate(each, responses.revisit.sizes).rate for name, each in units.items()}
