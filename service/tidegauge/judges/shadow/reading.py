"""The judge frame: a judge's verdicts on its sample, always beside its record against people."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, and_, func, select

from tidegauge.clock import Window
from tidegauge.errors import InputError
from tidegauge.judges.shadow import outages, versions
from tidegauge.judges.shadow.agreement import calibrations
from tidegauge.judges.shadow.judgements import judgements
from tidegauge.judges.shadow.outages import Outage
from tidegauge.judges.shadow.sampling import candidates
from tidegauge.judges.shadow.versions import Record, Version
from tidegauge.ledger.totals import Scope
from tidegauge.rates.frame import Frame, Reading
from tidegauge.revisits.drawing import Auxiliary
from tidegauge.stats.rate import Rate, Tally, weighted_rate, worst_case
from tidegauge.stats.survey import BAND_CUTS
from tidegauge.vocabulary import FrameKind

SELECTION = "known_probability"
_BANDS = ("best half", "middling", "poor", "worst tenth")
_JUDGED = candidates.join(
    judgements, and_(*(candidates.c[key.name] == key for key in judgements.primary_key))
)


@dataclass(frozen=True, kw_only=True)
class JudgeFrame(Frame):
    """`calibration` is this version's record against human labels, that of revisits first."""

    judge: str | None
    judge_version: str | None = None
    model: str | None = None
    sample_rate: float | None = None
    budget_bound: bool = False
    skipped_for_budget: int = 0
    pending: int = 0
    unscored: dict[str, int] = field(default_factory=dict)
    calibrated: bool = False
    calibration: list[Record] = field(default_factory=list)
    removed: bool = False  # From the settings.
    outage: Outage | None = None


@dataclass(frozen=True)
class JudgeReading(Reading):
    frame: JudgeFrame


class Sampled(NamedTuple):
    trace_id: str
    time: datetime
    weight: float
    probability: float
    verdict: str | None
    unscored: str | None
    score: float | None


class Said(NamedTuple):
    """With neither, the judge has still to say."""

    verdict: str | None
    unscored: str | None


def sampled(connection: Connection, of: Version, scope: Scope, window: Window) -> list[Sampled]:
    c, j = candidates.c, judgements.c
    chosen = c.trace_id, c.time, c.weight, c.sample_rate * c.share, j.verdict, j.unscored, j.score
    query = select(*chosen).select_from(_JUDGED).where(*_among(of, scope, window), c.share > 0)
    return [Sampled(*row) for row in connection.execute(query).all()]


def tallied(connection: Connection, of: Version, scope: Scope, window: Window) -> dict[Said, Tally]:
    """The same sample, added up by the database."""
    c, said = candidates.c, (judgements.c.verdict, judgements.c.unscored)
    weight = c.weight / (c.sample_rate * c.share)
    sums = select(*said, func.count(), func.sum(weight), func.sum(weight * weight)).group_by(*said)
    rows = connection.execute(
        sums.select_from(_JUDGED).where(*_among(of, scope, window), c.share > 0)
    )
    return {Said(verdict, unscored): Tally(*tally) for verdict, unscored, *tally in rows}


def judge_rates(sample: Iterable[Sampled]) -> dict[str, Rate]:
    tallies: defaultdict[Said, Tally] = defaultdict(Tally)
    for each in sample:
        said = Said(each.verdict, each.unscored)
        tallies[said] = tallies[said].plus(Tally.of(1, each.weight / each.probability))
    return rates_of(tallies)


def rates_of(tallies: Mapping[Said, Tally]) -> dict[str, Rate]:
    sides = dict.fromkeys(("pass", "fail", "unscored", "pending"), Tally())
    for said, tally in tallies.items():
        side = said.verdict or ("unscored" if said.unscored else "pending")
        sides[side] = sides[side].plus(tally)
    passed, failed, unscored, pending = sides.values()
    worst = worst_case(passed, failed, unscored.plus(pending))
    return {
        "pass": replace(weighted_rate(passed, failed), worst_case=worst),
        "unscored": weighted_rate(unscored, passed.plus(failed)),
    }


def read_judge(connection: Connection, of: Version, scope: Scope, window: Window) -> JudgeReading:
    sample = tallied(connection, of, scope, window)
    skipping = select(func.count()).where(*_among(of, scope, window), candidates.c.share == 0)
    skipped = connection.scalar(skipping) or 0
    records = calibrations(connection, of, scope)
    removed = versions.is_removed(connection, of.judge)
    is_at_work = (
        not removed and connection.scalar(select(versions.current_of(of.judge))) == of.version
    )
    frame = JudgeFrame(
        kind=FrameKind.JUDGE,
        population="Requests that ended in the window, as a model judged a sample of them",
        selection=SELECTION,
        **asdict(scope),
        **asdict(window),
        judge=of.judge,
        judge_version=of.version,
        model=of.card["model"],
        sample_rate=of.sample_rate,
        budget_bound=skipped > 0,
        skipped_for_budget=skipped,
        pending=sum(tally.n for said, tally in sample.items() if not any(said)),
        unscored={said.unscored: tally.n for said, tally in sample.items() if said.unscored},
        calibrated=bool(records),
        calibration=records,
        removed=removed,
        outage=outages.current(connection, of) if is_at_work else None,
    )
    return JudgeReading(frame, rates_of(sample))


def bands(
    connection: Connection, judge: str, scope: Scope, window: Window
) -> Mapping[str, Auxiliary]:
    """A judge's sample as strata for a revisit: by quantiles of its scores, or else by verdict."""
    found = versions.search(connection, judge=judge, app=scope.app)
    if not found:
        raise InputError(f"the judge {judge!r} has scored nothing of {scope.app}", "unknown_judge")
    sample = sampled(connection, found[0], scope, window)
    risks = [-each.score for each in sample if each.score is not None]
    cuts = np.quantile(risks or [0], BAND_CUTS)

    def band(each: Sampled) -> str:
        if each.score is None:
            return each.verdict or "unscored"
        return _BANDS[int(np.searchsorted(cuts, -each.score))]

    return {each.trace_id: Auxiliary(each.probability, f"judge: {band(each)}") for each in sample}


def _among(of: Version, scope: Scope, window: Window) -> list[ColumnElement[Any]]:
    c = candidates.c
    named = {
        "environment": scope.environment,
        "app_version": scope.version,
        "segment": scope.segment,
    }
    same = [c[name] == value for name, value in (of.key | named).items() if value is not None]
    return [*same, c.time >= window.start, c.time < window.end]
