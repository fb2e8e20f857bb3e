"""The page that Prometheus reads."""

from collections.abc import AsyncIterator, Iterable

from fastapi import APIRouter, Response
from starlette.responses import PlainTextResponse, StreamingResponse

from tidegauge.server.api import problems
from tidegauge.server.api.context import Service
from tidegauge.server.exporter.collector import scrape

_TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"
_PIECE = 2**17  # Bytes.

router = APIRouter(tags=["status"], responses=problems.PROBLEMS)


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(service: Service) -> Response:
    """The gauges, in Prometheus's text format."""
    return StreamingResponse(_in_pieces(scrape(service)), media_type=_TEXT_FORMAT)


async def _in_pieces(families: Iterable[bytes]) -> AsyncIterator[bytes]:
    """Asynchronous, since handing each piece over from a thread takes longer than writing it."""
    piece = b""
    for family in families:
        if len(piece := piece + family) >= _PIECE:
            yield piece
            piece = b""
    yield piece
