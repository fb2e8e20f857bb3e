"""The list of traces."""

from fastapi import APIRouter, Request, Response

from tidegauge.ingest.rebuild import contents
from tidegauge.ledger import catalog, search
from tidegauge.server.api.context import Service
from tidegauge.server.web.addresses import filters_in
from tidegauge.server.web.errors import PageRoute
from tidegauge.server.web.rendering import page
from tidegauge.views.judged import ListFilter, judge_names

router = APIRouter(route_class=PageRoute, include_in_schema=False)


@router.get("/traces")
def traces_page(request: Request, service: Service) -> Response:
    asked = filters_in(request, [*ListFilter.model_fields, "cursor"], "suite")
    cursor = asked.pop("cursor", None)
    wanted = ListFilter.model_validate(asked)
    with service.database.read() as db:
        found, following = search.page(db, wanted, service.clock(), 50, cursor)
        return page(
            request,
            "traces",
            asked=asked,
            query=wanted,
            entries=found,
            contents=contents(db, [entry.id for entry in found], service.settings),
            following=following,
            judges=judge_names(db, wanted.app),
            is_first=cursor is None,
            apps=sorted({app for app, _ in catalog.streams(db)}),
        )
