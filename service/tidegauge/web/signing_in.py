"""Signing a browser in with a key, and out."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from tidegauge.access.keyring import SESSION
from tidegauge.access.keys import KeyScope
from tidegauge.api.context import Service
from tidegauge.web.guard import COOKIE
from tidegauge.web.rendering import PageRoute, page, see

_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")

router = APIRouter(route_class=PageRoute, include_in_schema=False)


@router.get("/sign-in")
def sign_in_page(request: Request) -> Response:
    return page(request, "sign_in", then="/", fault=None)


@router.post("/sign-in")
def sign_in(
    request: Request,
    service: Service,
    key: Annotated[str, Form()],
    then: Annotated[str, Form()] = "/",
) -> Response:
    service.keyring.refresh()
    found = service.keyring.key(key.strip())
    if found is None or not found.scope.allows(KeyScope.READ):
        fault = "an ingest key cannot read pages" if found else "that is not a valid key"
        return page(request, "sign_in", 403 if found else 401, then=then, fault=fault)
    reply = see(then if _OWN_PATH.fullmatch(then) else "/")
    reply.set_cookie(
        COOKIE,
        service.keyring.sign_in(key.strip()),
        max_age=int(SESSION.total_seconds()),
        httponly=True,
        secure=request.headers.get("origin", str(request.url)).startswith("https:"),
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
