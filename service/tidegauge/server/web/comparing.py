"""The page that sets two versions side by side."""

from fastapi import APIRouter, Request, Response

from tidegauge.ledger import catalog
from tidegauge.server.api.context import Service
from tidegauge.server.web.addresses import filters_in
from tidegauge.server.web.errors import PageRoute
from tidegauge.server.web.rendering import page
from tidegauge.views.comparison.versions import CompareQuery, compare

router = APIRouter(route_class=PageRoute, include_in_schema=False)


@router.get("/compare")
def compare_page(request: Request, service: Service) -> Response:
    asked = filters_in(request, CompareQuery.model_fields)
    query = CompareQuery.model_validate(asked)
    with service.database.read() as db:
        found = compare(db, query, service.clock())
        versions = list(
            dict.fromkeys(each.version for each in catalog.known(db, found.app) if each.version)
        )
    return page(request, "compare", found=found, asked=asked, query=query, versions=versions[:50])
