"""What is checked before any route: where a request comes from, and what its key allows."""

import base64
import ipaddress
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from urllib.parse import parse_qsl, urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from tidegauge.access.keys import Key, KeyScope
from tidegauge.errors import InputError, UnavailableError
from tidegauge.server.api.problems import error_reply
from tidegauge.server.runtime import Runtime
from tidegauge.server.web.errors import FORM_LIMIT, came_from, error_page, is_person
from tidegauge.server.web.rendering import page

COOKIE = "tidegauge_session"
REVIEW_PAGE = re.compile(r"/revisits/\w+/review", re.ASCII)
_LABEL_FIELDS = ("labeller", "trace_id", "content", "answer", "comment")
_SAFE = ("GET", "HEAD")
# No id has one, and a router's `$` may overlook a last line break that the rules below do not.
_CONTROL = re.compile(r"[\x00-\x1f]")
# The first that matches "METHOD path" decides. So a new route is closed until it is named here.
_NEEDS: tuple[tuple[str, KeyScope | None], ...] = (
    (r"POST (/v1/(traces|logs)|/api/v1/(traces|feedback))", KeyScope.INGEST),
    (r"\w+ /api/public/.*", KeyScope.INGEST),  # What Langfuse's SDKs call. It reads nothing.
    (r"\w+ /(healthz|readyz|sign-in|sign-out|respond/[^/]*)", None),
    (r"\w+ /static/(pages\.css|pages\.js|icon\.svg)", None),  # The sign-in page is made of them.
    (r"\w+ /api/v1/revisits/[^/]+/invitations", KeyScope.ADMIN),
    (r"\w+ (/api/v1)?/revisits/[^/]+/(labels|next|sheet|review)", KeyScope.REVIEW),
    (r"POST (/revisits|/api/v1/plans/[^/]+/revisits)", KeyScope.REVIEW),
    (r"\w+ /cases/(new|remove)", KeyScope.REVIEW),
    (r"(POST|DELETE) /api/v1/suites/.*", KeyScope.REVIEW),
    (r"(GET|HEAD) .*|POST /api/v1/gate", KeyScope.READ),
    (r".*", KeyScope.ADMIN),
)


class _ForbiddenError(InputError):
    status = 403


class _UnknownCallerError(InputError):
    status = 401


@lru_cache(maxsize=256)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@lru_cache(maxsize=256)
def _names_loopback(host_header: str) -> bool:
    return is_loopback(re.sub(r":\d*$", "", host_header))


@lru_cache(maxsize=256)
def needed(method: str, path: str) -> KeyScope | None:
    return next(s for rule, s in _NEEDS if re.fullmatch(rule, f"{method} {path}", re.DOTALL))


def needs_key(runtime: Runtime) -> bool:
    """Beyond loopback it began with a key. A database that lost it must not open the service."""
    settings = runtime.settings
    return runtime.keyring.is_locked or not (is_loopback(settings.host) or settings.no_auth)


def secret_in(authorization: str) -> str:
    """A bearer token, or the password of Basic credentials, as Langfuse's SDKs send a key."""
    scheme, _, given = authorization.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(given).decode().partition(":")[2]
    return given.strip() if scheme.lower() == "bearer" else ""


def check_key(key: Key | None, scope: KeyScope) -> Key:
    if key is None:
        detail = "send a valid key as `Authorization: Bearer KEY`, or sign in"
        raise _UnknownCallerError(detail, "unauthenticated")
    if not key.scope.allows(scope):
        detail = f"this needs a key of scope {scope}, and yours is {key.scope}"
        raise _ForbiddenError(detail, "wrong_scope")
    return key


class Guard:
    def __init__(self, app: ASGIApp, runtime: Runtime) -> None:
        self._app, self._keyring, settings = app, runtime.keyring, runtime.settings
        self._local_only = is_loopback(settings.host) and not settings.no_auth
        self._runtime = runtime
        self._public = urlsplit(str(settings.public_url)).netloc if settings.public_url else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "http":
            request = Request(scope, receive)
            try:
                request.state.key = await self._admit(request)
            except (InputError, UnavailableError) as error:
                answer = await _refusal(request, error)
        await answer(scope, receive, send)

    async def _admit(self, request: Request) -> Key | None:
        scope = needed(request.method, request.scope["path"])
        if scope:
            await self._runtime.refresh_keys()
        self._check_source(request)
        if _CONTROL.search(request.scope["path"]) or _has_nul(request):
            raise InputError("the URL contains a control character, such as NUL", "invalid_url")
        if not (scope and needs_key(self._runtime)):
            return None
        return check_key(await self._caller(request, scope), scope)

    def _check_source(self, request: Request) -> None:
        headers = request.headers
        host, origin = headers.get("host", "localhost").lower(), headers.get("origin")
        # A page whose name was rebound to 127.0.0.1 has the same origin, but a foreign host.
        is_open = self._local_only and not self._keyring.is_locked
        if is_open and not _names_loopback(host):
            raise _ForbiddenError("with no key, only a loopback name is answered", "foreign_host")
        is_foreign = origin is not None and origin.partition("://")[2] not in (host, self._public)
        is_embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site") and (
            headers.get("sec-fetch-dest") != "document"
        )
        if is_foreign or is_embedded:
            raise _ForbiddenError("pages of other origins may not call this", "foreign_origin")

    async def _caller(self, request: Request, scope: KeyScope) -> Key | None:
        authorization = request.headers.get("authorization", "")
        # A browser repeats Basic credentials unasked, and a proxy's may come beside our cookie.
        if scope is KeyScope.INGEST and (key := self._keyring.key(secret_in(authorization))):
            return key
        if authorization.lower().startswith("bearer"):
            return self._keyring.key(secret_in(authorization))
        if not (token := request.cookies.get(COOKIE)):
            return None
        # A browser sends its cookie whoever asks, so a change must show that our own page did.
        if request.method not in _SAFE and "origin" not in request.headers:
            raise _ForbiddenError("a signed-in change needs its `Origin` header", "foreign_origin")
        return await run_in_threadpool(self._keyring.signed_in, token)


def _has_nul(request: Request) -> bool:
    """PostgreSQL cannot compare it. A search may hold one, as only its words reach a database."""
    return b"%00" in request.scope["query_string"] and any(
        "\0" in name + value for name, value in request.query_params.multi_items() if name != "q"
    )


def label_among(form: Mapping[str, object]) -> dict[str, object]:
    """The label in a form, which the sign-in page carries until it can be saved."""
    return {name: form[name] for name in _LABEL_FIELDS if name in form}


async def _label_in(request: Request) -> dict[str, object]:
    length = request.headers.get("content-length", "")
    is_small = length.isdecimal() and int(length) <= FORM_LIMIT
    is_whole = is_small and "transfer-encoding" not in request.headers
    if request.method == "POST" and is_whole and REVIEW_PAGE.fullmatch(request.scope["path"]):
        return label_among(dict(parse_qsl((await request.body()).decode(errors="replace"))))
    return {}


async def _refusal(request: Request, error: InputError | UnavailableError) -> Response:
    path = request.scope["path"]
    status, code = (
        (error.status, error.code) if isinstance(error, InputError) else (503, "unavailable")
    )
    takes_pages = "html" in request.headers.get("accept", "") and not path.startswith("/v1/")
    if takes_pages and code in ("unauthenticated", "wrong_scope"):
        reply = await _ask_for_key(request, status)
    elif is_person(request):
        reply = error_page(request, error)
    else:
        reply = error_reply(request, status, code, str(error))
    if status == 401:
        reply.headers["www-authenticate"] = "Bearer"
    return reply


async def _ask_for_key(request: Request, status: int) -> Response:
    path, unsaved = request.scope["path"], await _label_in(request)
    scope, before = needed(request.method, path), came_from(request) or "/"
    then = f"{request.scope['raw_path'].decode('latin-1')}?{request.url.query}".rstrip("?")
    fault = f"your key may not do this: it takes one of scope {scope}" if status == 403 else None
    if unsaved:
        then = path
    elif request.method not in _SAFE:
        then, fault = before, f"nothing was changed; {fault or 'sign in, and do it again'}"
    back = None if status == 401 else "/" if unsaved else before
    asking = {"then": then, "fault": fault, "unsaved": unsaved, "scope": scope, "back": back}
    return page(request, "sign_in", status, **asking)
