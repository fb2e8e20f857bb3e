"""A suite's page, and its file."""

import shlex
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response

from tidegauge.errors import NotFoundError
from tidegauge.ledger import catalog
from tidegauge.ledger.totals import Scope
from tidegauge.server.api.context import Service
from tidegauge.server.web.errors import PageRoute
from tidegauge.server.web.links import app_url
from tidegauge.server.web.rendering import HEADERS, page, see
from tidegauge.suites.files import Format, suite_text
from tidegauge.suites.stored import cases_of
from tidegauge.traces.trace import PRODUCTION
from tidegauge.views.matrix import VERSIONS_A_PAGE, read_matrix, versions_of, worst_first
from tidegauge.views.suites import stored_suite

CASES_A_PAGE = 100
_MEDIA_TYPES = {Format.JSONL: "application/x-ndjson", Format.CSV: "text/csv"}
Skipped = Annotated[int, Query(ge=0)]

router = APIRouter(route_class=PageRoute, include_in_schema=False)


@router.get("/suites/{suite:path}")
def suite_page(
    request: Request,
    service: Service,
    suite: str,
    app: str,
    environment: str | None = None,
    versions: Skipped = 0,
    results: Skipped = 0,
    cases: Skipped = 0,
    added: str | None = None,
    removed: str | None = None,
) -> Response:
    """`versions`, `results` and `cases` say how many of each to skip."""
    with service.database.read() as db:
        seen = catalog.known(db, app)
        ran_in = list(dict.fromkeys(each.environment for each in seen if each.suite == suite))
        scope = Scope(app, environment or _environment(ran_in, seen))
        stored, known = stored_suite(db, app, suite), versions_of(db, scope, suite)
        matrix = read_matrix(db, scope, suite, service.settings.app(app), skip=versions)
    if not (known or stored.cases):
        if removed:
            return see(app_url(scope) if seen else "/")
        raise NotFoundError(f"{app} has no suite called {suite!r}")
    rows = worst_first(matrix)
    return page(
        request,
        "suite",
        scope=scope,
        has_traces=bool(seen),
        environments=ran_in,
        matrix=matrix,
        rows=rows,
        stored=stored,
        added=next((case for case in stored.cases if case.case == added), None),
        removed=removed,
        skipped={"versions": versions, "results": results, "cases": cases},
        a_page={"versions": VERSIONS_A_PAGE, "results": CASES_A_PAGE, "cases": CASES_A_PAGE},
        total={"versions": len(known), "results": len(rows), "cases": len(stored.cases)},
        command=_command(str(service.settings.public_url or request.base_url), scope, suite),
    )


@router.get("/cases/file")
def suite_file(service: Service, app: str, suite: str, format: Format = Format.JSONL) -> Response:
    with service.database.read() as db:
        if not (cases := cases_of(db, app, suite)):
            raise NotFoundError(f"{app} has no stored suite called {suite!r}")
    name = f"attachment; filename*=UTF-8''{quote(suite, safe='')}.{format}"
    headers = HEADERS | {"content-disposition": name}
    return Response(suite_text(cases, format), headers=headers, media_type=_MEDIA_TYPES[format])


def _environment(ran_in: list[str], seen: list[catalog.Release]) -> str:
    """The page links to the others, so any will do to begin with."""
    names = ran_in or [r.environment for r in seen if r.suite] or [r.environment for r in seen]
    return names[0] if names and PRODUCTION not in names else PRODUCTION


def _command(base: str, scope: Scope, suite: str) -> str:
    where = "--url", base.rstrip("/"), "--app", scope.app, "--environment", scope.environment
    what = "--suite", suite, "--version", "VERSION", "--target", "TARGET"
    return shlex.join(["tidegauge", "run", *where, *what])
