"""The list of traces."""

from fastapi import APIRouter, Request, Response

from tidegauge.ingest.rebuild import contents
from tidegauge.ledger import catalog, search
from tidegauge.server.api.context import Service
from tidegauge.server.web.errors import PageRoute
from tidegauge.server.web.rendering import given, page

router = APIRouter(route_class=PageRoute, include_in_schema=False)


@router.get("/traces")
def traces_page(request: Request, service: Service) -> Response:
    asked = given(request, "suite")
    cursor = asked.pop("cursor", None)
    wanted = search.TraceFilter.model_validate(asked)
    with service.database.read() as db:
        found, following = search.page(db, wanted, service.clock(), 50, cursor)
        return page(
            request,
            "traces",
            asked=asked,
            entries=found,
            contents=contents(db, [entry.id for entry in found], service.settings),
            following=following,
            is_first=cursor is None,
            apps=sorted({app for app, _ in catalog.streams(db)}),
        )
