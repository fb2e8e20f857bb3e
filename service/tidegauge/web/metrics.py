"""The page that Prometheus reads."""

from fastapi import APIRouter, Response
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from starlette.responses import PlainTextResponse

from tidegauge.api import problems
from tidegauge.api.context import Service
from tidegauge.exporter.collector import scrape

router = APIRouter(tags=["status"], responses=problems.PROBLEMS)


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(service: Service) -> Response:
    """The gauges, in Prometheus's text format."""
    return Response(scrape(service), media_type=CONTENT_TYPE_PLAIN_0_0_4)
