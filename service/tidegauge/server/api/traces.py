"""Looking traces up."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field

from tidegauge.ledger import search
from tidegauge.server.api.context import Service
from tidegauge.views.judged import ListFilter
from tidegauge.views.matches import matches
from tidegauge.views.trace_view import TraceSummary, TraceView, as_case, look_up, summarise
from tidegauge.views.visibility import IngestHealth, IngestQuery, ingest_health

router = APIRouter(prefix="/api/v1", tags=["traces"])


class PageQuery(ListFilter):
    limit: int = Field(100, ge=1, le=1000)
    cursor: str | None = Field(None, description="The `next` of the page before")


@dataclass(frozen=True)
class TracePage:
    traces: list[TraceSummary]
    next: str | None
    total: int
    total_is_exact: bool


@router.get("/traces")
def list_traces(service: Service, query: Annotated[PageQuery, Query()]) -> TracePage:
    """The traces that match every filter given, newest first."""
    now, settings = service.clock(), service.settings
    with service.database.read() as connection:
        found, cursor = search.page(connection, query, now, query.limit, query.cursor)
        total, why = (
            search.count(connection, query, now),
            matches(connection, found, query.q, settings),
        )
    summaries = [summarise(entry, settings, why.get(entry.id)) for entry in found]
    return TracePage(summaries, cursor, total.count, total.is_exact)


@router.get("/traces/{trace_id:path}")
def get_trace(service: Service, trace_id: str) -> TraceView:
    """A trace, with its outcome, each layer's status, and the evidence."""
    with service.database.read() as connection:
        return look_up(connection, trace_id, service.settings)


@router.get("/cases/{trace_id:path}")
def export_case(service: Service, trace_id: str, suite: str = "regressions") -> dict[str, Any]:
    """A trace as a suite's case, with an `expected` to complete."""
    with service.database.read() as connection:
        return as_case(look_up(connection, trace_id, service.settings), suite)


@router.get("/ingest")
def get_ingest_health(service: Service, query: Annotated[IngestQuery, Query()]) -> IngestHealth:
    """The last day's unread spans, refused posts and rejections, and each app's blind spots."""
    service.refusals.write()
    with service.database.read() as connection:
        return ingest_health(connection, query, service.clock())
