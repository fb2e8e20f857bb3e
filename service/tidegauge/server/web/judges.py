"""The pages of judges."""

from datetime import datetime

from fastapi import APIRouter, Request, Response
from sqlalchemy import Connection

from tidegauge.clock import DAY, HOUR, parse_duration
from tidegauge.judges.shadow.reading import JudgeFrame
from tidegauge.ledger import search
from tidegauge.ledger.entry import Entry
from tidegauge.rates.frame import RateQuery
from tidegauge.server.api.context import Service
from tidegauge.server.web.blinding import underway, withheld_traces
from tidegauge.server.web.charts import Chart, chart
from tidegauge.server.web.errors import PageRoute
from tidegauge.server.web.rendering import page
from tidegauge.views.judged import ListFilter
from tidegauge.views.judges import Judges
from tidegauge.views.readings import read_series
from tidegauge.vocabulary import FrameKind

router = APIRouter(route_class=PageRoute, include_in_schema=False)

_WINDOWS = ("1h", "24h", "7d", "30d")
_USUAL = "24h"
_SHOWN = 10


@router.get("/judges")
def judges_page(request: Request, service: Service, window: str = _USUAL) -> Response:
    window = window or _USUAL
    with service.database.read() as db:
        judges = Judges(db, service.settings, service.clock(), parse_duration(window)).every()
        shown = {"judges": judges, "underway": underway(request, service, db, None)}
    return page(request, "judges", window=window, windows=_WINDOWS, **shown)


@router.get("/judges/{name:path}")
def judge_page(
    request: Request,
    service: Service,
    name: str,
    version: str | None = None,
    environment: str | None = None,
    app: str | None = None,
    window: str = _USUAL,
) -> Response:
    now, window = service.clock(), window or _USUAL
    with service.database.read() as db:
        judges = Judges(db, service.settings, now, parse_duration(window))
        judge = judges.look_up(name, version, environment, app)
        frame = judge.reading.frame
        shown = {"chart": _over_time(judges, frame), "doubted": _doubted(db, frame, now)}
        withheld = withheld_traces(request, service, db, frame.app)
        is_blind = underway(request, service, db, frame.app).hides_record(frame)
    return page(
        request,
        "judge",
        judge=judge,
        window=window,
        windows=_WINDOWS,
        most=_SHOWN,
        disagreements=[each for each in judge.disagreements if each.trace_id not in withheld],
        is_withholding=bool(withheld),
        is_blind=is_blind,
        **shown,
    )


def _where(frame: JudgeFrame) -> dict[str, object]:
    return {name: getattr(frame, name) for name in ("app", "environment", "judge", "judge_version")}


def _over_time(judges: Judges, frame: JudgeFrame) -> Chart | None:
    query = RateQuery(**_where(frame), frame=FrameKind.JUDGE, window=judges.length)
    step = HOUR if judges.length == DAY else None  # A sample is too thin for finer steps.
    return chart("pass", read_series(judges.connection, query, step, judges.now).points)


def _doubted(db: Connection, frame: JudgeFrame, now: datetime) -> list[tuple[Entry, str]]:
    """The latest of its sample that it failed or could not score, each with which of the two."""
    among = _where(frame) | {"suite": "", "start": frame.start, "end": frame.end}
    among["sample"] = "taken" if frame.judge_version else None
    found = [
        (entry, verdict)
        for verdict in ("fail", "unscored")
        for entry in search.page(db, ListFilter(**among, verdict=verdict), now, _SHOWN)[0]
    ]
    return sorted(found, key=lambda each: each[0].time or now, reverse=True)[:_SHOWN]
