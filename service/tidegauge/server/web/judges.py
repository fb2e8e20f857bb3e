"""The pages of judges."""

from fastapi import APIRouter, Request, Response

from tidegauge.clock import DAY, HOUR, Window
from tidegauge.judges.shadow import versions
from tidegauge.judges.shadow.reading import sampled
from tidegauge.ledger.totals import Scope
from tidegauge.rates.frame import RateQuery
from tidegauge.server.api.context import Service
from tidegauge.server.web.charts import chart
from tidegauge.server.web.errors import PageRoute
from tidegauge.server.web.rendering import page
from tidegauge.views.judges import look_up_judge
from tidegauge.views.readings import read_series
from tidegauge.vocabulary import FrameKind

router = APIRouter(route_class=PageRoute, include_in_schema=False)


@router.get("/judges")
def judges_page(request: Request, service: Service) -> Response:
    with service.database.read() as db:
        names = [each.judge for each in versions.current(db)]
        judges = [look_up_judge(db, name, None, None, service.clock()) for name in names]
    return page(request, "judges", judges=judges)


@router.get("/judges/{name:path}")
def judge_page(
    request: Request,
    service: Service,
    name: str,
    version: str | None = None,
    environment: str | None = None,
) -> Response:
    now = service.clock()
    with service.database.read() as db:
        judge = look_up_judge(db, name, version, environment, now)
        frame = judge.reading.frame
        where = {"app": frame.app, "environment": frame.environment, "window": DAY}
        query = RateQuery(
            **where, frame=FrameKind.JUDGE, judge=name, judge_version=frame.judge_version
        )
        [of] = versions.search(db, judge=name, version=frame.judge_version)
        sample = sampled(db, of, Scope(frame.app, frame.environment), Window.trailing(DAY, now))
        over_time = chart("pass", read_series(db, query, HOUR, now).points)
    doubted = [each for each in sample if each.verdict == "fail" or each.unscored]
    latest = sorted(doubted, key=lambda each: each.time, reverse=True)[:10]
    return page(request, "judge", judge=judge, chart=over_time, doubted=latest)
