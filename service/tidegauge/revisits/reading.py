"""The revisit frame: people's verdicts on a drawn sample, as rates for its whole population."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, exists, select

from tidegauge.errors import InputError, NotFoundError
from tidegauge.rates.frame import Frame, RateQuery, Reading
from tidegauge.revisits import labels
from tidegauge.revisits import revisit as revisits
from tidegauge.revisits.labels import Label
from tidegauge.revisits.revisit import Item, Revisit
from tidegauge.stats.rate import Rate
from tidegauge.stats.survey import Unit, estimate
from tidegauge.store.memo import Memo
from tidegauge.store.stamps import Subject, Topic, stamp_of
from tidegauge.vocabulary import FrameKind, Layer

SELECTION = "stratified_random"
FAILURE = "failure.end_to_end"

Test = Callable[[Label], bool]


def _failed_first_in(layer: Layer) -> Test:
    return lambda label: label.verdict == "fail" and (label.layer or Layer.END_TO_END) == layer


EVENTS: dict[str, dict[str, Test]] = {
    "reviewer": {
        FAILURE: lambda label: label.verdict == "fail",
        **{f"first_failure.{layer}": _failed_first_in(layer) for layer in Layer},
    },
    "user": {"satisfaction": lambda label: label.verdict == "pass"},
}
RATE_NAMES = ("response", *EVENTS["reviewer"], *EVENTS["user"])


@dataclass(frozen=True, kw_only=True)
class RevisitFrame(Frame):
    plan: str | None
    revisit: str | None = None
    population_size: int | None = None
    drawn: int = 0
    seed: int | None = None
    respondent: str | None = None
    question: str | None = None
    drawn_at: datetime | None = None
    deadline: datetime | None = None


@dataclass(frozen=True)
class RevisitReading(Reading):
    frame: RevisitFrame


@dataclass(frozen=True)
class Responses:
    """A revisit's items, and the human verdicts on each, the one that counts first."""

    revisit: Revisit
    items: list[Item]
    verdicts: dict[str, list[Label]]

    @classmethod
    def load(cls, connection: Connection, revisit: Revisit) -> "Responses":
        items = revisits.items_of(connection, revisit.id)
        given = labels.load(connection, revisit=revisit.id)
        return cls(revisit, items, {i.trace_id: labels.by_people(given[i.trace_id]) for i in items})

    def counted(self, item: Item) -> Label | None:
        """None is non-response."""
        first = next(iter(self.verdicts[item.trace_id]), None)
        return first if first and first.verdict != "unsure" else None

    def rate(self, is_event: Test, is_in: Callable[[Item], bool] = lambda item: True) -> Rate:
        units = []
        for item in self.items:
            label = self.counted(item)
            units.append(
                Unit(
                    item.stratum, is_event(label) if label else None, item.sample_rate, is_in(item)
                )
            )
        return estimate(units, self.revisit.sizes).rate

    def rates(self, version: str | None = None, segment: str | None = None) -> dict[str, Rate]:
        def is_in(item: Item) -> bool:
            return version in (None, item.version) and segment in (None, item.segment)

        units = [
            Unit(i.stratum, bool(self.counted(i)), i.sample_rate, is_in(i)) for i in self.items
        ]
        response = estimate(units, self.revisit.sizes)
        return dict.fromkeys(RATE_NAMES, Rate(0, 0)) | {
            "response": Rate(response.numerator, response.denominator, response.value),
            **{n: self.rate(test, is_in) for n, test in EVENTS[self.revisit.respondent].items()},
        }

    def reading(self, version: str | None = None, segment: str | None = None) -> RevisitReading:
        revisit, scope = self.revisit, self.revisit.scope
        scope = replace(scope, version=version or scope.version, segment=segment or scope.segment)
        frame = _frame(revisit.plan, **asdict(scope), **asdict(revisit.window))
        frozen = ("population_size", "seed", "respondent", "question", "drawn_at", "deadline")
        facts = {name: getattr(revisit, name) for name in frozen}
        frame = replace(frame, revisit=revisit.id, drawn=len(self.items), **facts)
        return RevisitReading(frame, self.rates(version, segment))


_readings = Memo[RevisitReading](200)


def reading_of(
    connection: Connection, revisit: Revisit, version: str | None, segment: str | None
) -> RevisitReading:
    return _readings.get(
        connection,
        (revisit.id, version, segment),
        stamp_of(connection, Subject(Topic.LABELS, revisit.app)),
        lambda: Responses.load(connection, revisit).reading(version, segment),
    )


def latest_labelled(connection: Connection, latest: Revisit) -> Revisit:
    """The plan's latest revisit in which a person passed or failed an item; else its latest."""
    given, drawn = labels.labels.c, revisits.revisits.c
    is_labelled = exists().where(
        given.revisit == drawn.id, given.labeller_kind == "human", given.verdict != "unsure"
    )
    where = {"plan": latest.plan, "app": latest.app, "environment": latest.environment}
    query = select(drawn.id).filter_by(**where).where(is_labelled)
    found = connection.scalar(query.order_by(drawn.drawn_at.desc(), drawn.id).limit(1))
    return revisits.find(connection, found) if found else latest


def read_revisit(connection: Connection, query: RateQuery) -> RevisitReading:
    """The revisit that is named, or the latest of the plan, which may be the app's only one."""
    plan = query.plan
    if plan is None and query.revisit is None:
        plans = [each.plan for each in revisits.latest(connection, query.scope(connection))]
        if len(plans) > 1:
            raise InputError(f"choose a plan, one of: {', '.join(plans)}", "ambiguous_plan")
        plan = plans[0] if plans else ""
    named = {"id": query.revisit, "plan": plan, "app": query.app, "environment": query.environment}
    if found := revisits.search(connection, 1, **named):
        return reading_of(connection, found[0], query.version, query.segment)
    if query.revisit:
        raise NotFoundError(f"{query.app} has no revisit {query.revisit!r}", "revisit_not_found")
    frame = _frame(plan or None, **asdict(query.scope(connection)))
    return RevisitReading(frame, dict.fromkeys(RATE_NAMES, Rate(0, 0)))


def _frame(plan: str | None, **where: Any) -> RevisitFrame:
    population = "Requests in a frozen window, suites apart"
    return RevisitFrame(
        kind=FrameKind.REVISIT, population=population, selection=SELECTION, plan=plan, **where
    )
