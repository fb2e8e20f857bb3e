"""Signing a browser in with a key, and out."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response
from fastapi.responses import RedirectResponse

from tidegauge.access.keyring import SESSION
from tidegauge.access.keys import KeyScope
from tidegauge.server.api.context import Service
from tidegauge.server.web.browsers import came_over_https
from tidegauge.server.web.errors import OWN_PATH, PageRoute
from tidegauge.server.web.guard import COOKIE, REVIEW_PAGE, label_among
from tidegauge.server.web.rendering import page, see

router = APIRouter(route_class=PageRoute, include_in_schema=False)


async def _unsaved(request: Request) -> dict[str, object]:
    return label_among(await request.form())


@router.get("/sign-in")
def sign_in_page(request: Request) -> Response:
    return page(request, "sign_in", then="/", fault=None, unsaved={})


@router.post("/sign-in")
def sign_in(
    request: Request,
    service: Service,
    unsaved: Annotated[dict[str, object], Depends(_unsaved)],
    key: Annotated[str, Form()] = "",
    then: Annotated[str, Form()] = "/",
) -> Response:
    service.keyring.refresh()
    found = service.keyring.key(key.strip())
    if found is None or not found.scope.allows(KeyScope.READ):
        fault = "an ingest key cannot read pages" if found else "that is not a valid key"
        status = 403 if found else 401
        return page(request, "sign_in", status, then=then, fault=fault, unsaved=unsaved)
    reply = see(then if OWN_PATH.fullmatch(then) else "/")
    if unsaved and REVIEW_PAGE.fullmatch(then):  # The browser posts the form again, to there.
        reply = RedirectResponse(then, HTTPStatus.TEMPORARY_REDIRECT)
    reply.set_cookie(
        COOKIE,
        service.keyring.sign_in(key.strip()),
        max_age=int(SESSION.total_seconds()),
        httponly=True,
        secure=came_over_https(request),
        samesite="lax",  # So that the link in an alert opens without signing in again.
    )
    return reply


@router.post("/sign-out")
def sign_out(request: Request, service: Service) -> Response:
    if token := request.cookies.get(COOKIE):
        service.keyring.sign_out(token)
    reply = see("/sign-in")
    reply.delete_cookie(COOKIE)
    return reply
