"""The list of traces, which is also the page of a search."""

from fastapi import APIRouter, Request, Response

from tidegauge.errors import InputError
from tidegauge.ingest.rebuild import contents
from tidegauge.ledger import catalog, search
from tidegauge.server.api.context import Service
from tidegauge.server.web.addresses import filters_in
from tidegauge.server.web.blinding import withheld_traces
from tidegauge.server.web.errors import PageRoute
from tidegauge.server.web.rendering import page
from tidegauge.views.judged import BlindFilter, ListFilter, judge_names
from tidegauge.views.matches import matches, waiting

TRACES_A_PAGE = 50
_MANY_WAITING = 1000  # A busy service always has a second or two of traces to index.

router = APIRouter(route_class=PageRoute, include_in_schema=False)


@router.get("/traces")
def traces_page(request: Request, service: Service) -> Response:
    asked = filters_in(
        request, [*ListFilter.model_fields, "cursor", "previous"], "suite", "previous"
    )
    # A filtered list's form says what was searched for before, which tells a new search apart.
    cursor, previous = asked.pop("cursor", None), asked.pop("previous", None)
    if not asked.get("q", "").strip():
        asked.pop("q", None)
    wanted, now = ListFilter.model_validate(asked), service.clock()
    if wanted.start and wanted.end and wanted.start > wanted.end:
        raise InputError("the period must start before it ends", "invalid_window")
    with service.database.read() as db:
        withheld: frozenset[str] = frozenset()
        if wanted.labelled or wanted.disagreement:
            withheld = withheld_traces(request, service, db, wanted.app)
            wanted = BlindFilter.model_validate(asked | {"withheld": withheld})
        found, following = search.page(db, wanted, now, TRACES_A_PAGE, cursor)
        total, unfiltered = search.count(db, wanted, now), ListFilter(q=wanted.q)
        everywhere = search.count(db, unfiltered, now) if wanted.q and len(asked) > 1 else total
        # Filters left over from another question must not hide what a new search is after.
        is_widened = not found and everywhere.count > 0 and previous not in (None, wanted.q)
        if is_widened:
            asked, wanted, total, cursor = {"q": asked["q"]}, unfiltered, everywhere, None
            found, following = search.page(db, wanted, now, TRACES_A_PAGE)
        unindexed = waiting(db) if wanted.q else 0
        return page(
            request,
            "traces",
            asked=asked,
            query=wanted,
            entries=found,
            contents=contents(db, [entry.id for entry in found], service.settings),
            matches=matches(db, found, wanted.q, service.settings),
            total=total,
            everywhere=everywhere,
            is_widened=is_widened,
            is_withholding=bool(withheld) and not is_widened,
            has_masked=bool(wanted.q) and service.masker.value(wanted.q) != wanted.q,
            unindexed=unindexed if unindexed >= _MANY_WAITING or not found else 0,
            following=following,
            judges=judge_names(db, wanted.app),
            is_first=cursor is None,
            apps=sorted({app for app, _ in catalog.streams(db)}),
        )
