"""Stored suites and their runs. The service never calls an app: `tidegauge run` does."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query

from tidegauge.errors import NotFoundError
from tidegauge.ingest.runs import Result, RunRequest
from tidegauge.server.api.bodies import JsonRoute
from tidegauge.server.api.context import Service
from tidegauge.suites.stored import remove_cases
from tidegauge.traces.fields import Id, Name
from tidegauge.views import runs
from tidegauge.views.runs import RunResult, StartedRun
from tidegauge.views.suites import StoredSuite, SuiteSummary, add_cases, list_suites, stored_suite

router = APIRouter(prefix="/api/v1/suites", tags=["suites"], route_class=JsonRoute)


@router.get("")
def get_suites(service: Service, app: str | None = None) -> dict[str, list[SuiteSummary]]:
    with service.database.read() as connection:
        return {"suites": list_suites(connection, app)}


@router.post("/{suite:path}/cases")
def post_cases(
    service: Service,
    app: Name,
    suite: Name,
    cases: Annotated[list[Any] | dict[str, Any], Body()],
    replace: bool = False,
) -> StoredSuite:
    """Add cases, or change those of the same names. With `replace`, any others are removed."""
    items = cases if isinstance(cases, list) else [cases]
    return service.database.transact(
        lambda db: add_cases(db, app, suite, items, service.settings, replace=replace)
    )


@router.get("/{suite:path}/cases")
def get_cases(service: Service, app: Name, suite: Name) -> StoredSuite:
    with service.database.read() as connection:
        return stored_suite(connection, app, suite)


@router.delete("/{suite:path}/cases")
def delete_cases(
    service: Service, app: Name, suite: Name, case: Annotated[list[Id] | None, Query()] = None
) -> dict[str, int]:
    """Remove the named cases or, if none is named, all. Past runs keep their results."""
    return {"removed": service.database.transact(lambda db: remove_cases(db, app, suite, case))}


@router.delete("/{suite:path}/cases/{case:path}")
def delete_case(service: Service, app: Name, suite: Name, case: Id) -> dict[str, int]:
    if not service.database.transact(lambda db: remove_cases(db, app, suite, [case])):
        raise NotFoundError(f"the suite {suite!r} of {app} has no case {case!r}", "unknown_case")
    return {"removed": 1}


@router.post("/{suite:path}/runs")
def start_run(service: Service, app: Name, suite: Name, request: RunRequest) -> StartedRun:
    """Begin a run. Each of its calls has a `traceparent` to send to the app."""
    return service.database.transact(
        lambda db: runs.start_run(db, app, suite, request, service.settings, service.clock)
    )


@router.post("/{suite:path}/runs/{run}/results")
def post_results(
    service: Service, app: Name, suite: Name, run: Name, results: list[Result]
) -> dict[str, int]:
    """What the app answered to some of the calls. Safe to repeat."""
    service.database.transact(
        lambda db: runs.record_results(
            db, app, suite, run, results, service.settings, service.clock
        )
    )
    return {"recorded": len(results)}


@router.get("/{suite:path}/runs/{run}")
def get_run(service: Service, app: Name, suite: Name, run: Name) -> RunResult:
    with service.database.read() as connection:
        return runs.run_result(connection, app, suite, run)
