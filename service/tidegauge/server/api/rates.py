"""Rates with their frames, and the report."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from tidegauge.config.section import Duration
from tidegauge.rates.frame import RateQuery
from tidegauge.server.api.context import Service
from tidegauge.views.readings import AnyReading, Series, read, read_series
from tidegauge.views.report import Report, ReportQuery, build_report

router = APIRouter(prefix="/api/v1", tags=["rates"])


class SeriesQuery(RateQuery):
    step: Duration | None = Field(None, description="Default: one that gives at most 120 points")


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


@router.get("/report")
def get_report(service: Service, query: Annotated[ReportQuery, Query()]) -> Report:
    """What `tidegauge report --json` prints."""
    with service.database.read() as connection:
        return build_report(connection, query, service.settings, service.clock())
