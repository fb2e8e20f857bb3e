"""Rates with their frames, and the report."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from tidegauge.config.section import Duration
from tidegauge.ledger.measures import By
from tidegauge.rates.frame import Filters, RateQuery
from tidegauge.rates.usage import UsageReading, read_usage
from tidegauge.server.api.context import Service
from tidegauge.views.comparison.versions import CompareQuery, Comparison, compare
from tidegauge.views.readings import AnyReading, Series, read, read_series
from tidegauge.views.report import Report, ReportQuery, build_report

router = APIRouter(prefix="/api/v1", tags=["rates"])


class SeriesQuery(RateQuery):
    step: Duration | None = Field(None, description="Default: one that gives at most 120 points")


class UsageQuery(Filters):
    app: str = Field(min_length=1)
    by: By = By.MODEL


@router.get("/rates")
def get_rates(service: Service, query: Annotated[RateQuery, Query()]) -> AnyReading:
    """Every rate of one frame, for one app in one environment."""
    with service.database.read() as connection:
        return read(connection, query, service.clock())


@router.get("/rates/series")
def get_series(service: Service, query: Annotated[SeriesQuery, Query()]) -> Series:
    """The same rates, for each step of the window."""
    with service.database.read() as connection:
        return read_series(connection, query, query.step, service.clock())


@router.get("/usage")
def get_usage(service: Service, query: Annotated[UsageQuery, Query()]) -> UsageReading:
    """Time, tokens and cost of live traffic, by model, layer, tool, version or segment."""
    asked = RateQuery(**query.model_dump(exclude={"by"}))
    with service.database.read() as connection:
        scope, window = asked.scope(connection), asked.period(service.clock())
        return read_usage(connection, scope, window, query.by)


@router.get("/compare")
def get_comparison(service: Service, query: Annotated[CompareQuery, Query()]) -> Comparison:
    """Two versions side by side, led by what changed beyond chance."""
    with service.database.read() as connection:
        return compare(connection, query, service.clock())


@router.get("/report")
def get_report(service: Service, query: Annotated[ReportQuery, Query()]) -> Report:
    """What `tidegauge report --json` prints."""
    with service.database.read() as connection:
        return build_report(connection, query, service.settings, service.clock())
