"""The page that Prometheus reads."""

from fastapi import APIRouter, Response
from starlette.responses import PlainTextResponse

from tidegauge.api import problems
from tidegauge.api.context import Service
from tidegauge.exporter.collector import scrape

_TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"

router = APIRouter(tags=["status"], responses=problems.PROBLEMS)


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(service: Service) -> Response:
    """The gauges, in Prometheus's text format."""
    return Response(scrape(service), media_type=_TEXT_FORMAT)
