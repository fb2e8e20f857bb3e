"""The page that Prometheus reads."""

from fastapi import APIRouter, Response
from starlette.responses import PlainTextResponse

from tidegauge.server.api import problems
from tidegauge.server.api.context import Service
from tidegauge.server.exporter.collector import scrape

_TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"

router = APIRouter(tags=["status"], responses=problems.PROBLEMS)


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(service: Service) -> Response:
    """The gauges, in Prometheus's text format."""
    return Response(scrape(service), media_type=_TEXT_FORMAT)
