"""Telling reviewers apart by their browsers, since they may share a key and an address."""

import secrets
from dataclasses import dataclass

from fastapi import Request, Response
from sqlalchemy import Connection

from tidegauge.access.keys import digest
from tidegauge.clock import DAY
from tidegauge.revisits import reviewers
from tidegauge.revisits.labels import Label
from tidegauge.revisits.progress import Progress
from tidegauge.revisits.revisit import Revisit, find
from tidegauge.server.api.context import Service
from tidegauge.server.web.errors import came_from
from tidegauge.server.web.scopes import may

_COOKIE = "tidegauge_browser"
_KEPT = 365 * DAY


@dataclass(frozen=True)
class Browser:
    """`id` is None for a program that has returned no cookie, and so may never return one."""

    token: str
    id: str | None

    @classmethod
    def of(cls, request: Request) -> "Browser":
        known = request.cookies.get(_COOKIE)
        token = known or secrets.token_urlsafe(32)
        is_browser = known or "html" in request.headers.get("accept", "")
        return cls(token, digest(token) if is_browser else None)

    def remembered(self, request: Request, reply: Response) -> Response:
        """It outlasts a sign-in, so that a reviewer who signs in again is still themselves."""
        reply.set_cookie(
            _COOKIE,
            self.token,
            max_age=int(_KEPT.total_seconds()),
            httponly=True,
            secure=came_over_https(request),
            samesite="lax",
        )
        return reply


def came_over_https(request: Request) -> bool:
    """Behind a proxy that ends TLS, only what the browser says of its page may tell."""
    said = request.headers.get("origin") or (came_from(request) and request.headers["referer"])
    return (said or str(request.url)).startswith("https:")


def reviewer_of(request: Request, db: Connection, revisit: Revisit) -> str:
    return reviewers.name_of(db, revisit.id, Browser.of(request).id)


def progress_of(request: Request, db: Connection, revisit: Revisit) -> Progress:
    return Progress.load(db, revisit.id, reviewer_of(request, db, revisit))


def may_review(request: Request, service: Service, revisit: Revisit) -> bool:
    is_open = revisit.respondent == "reviewer" and service.clock() <= revisit.deadline
    return is_open and may(request, "review")


def withheld_revisits(request: Request, service: Service, given: list[Label]) -> set[str]:
    """Of one trace's labels, the revisits in which this visitor may yet be asked for their own."""
    with service.database.read() as db:
        return {
            revisit.id
            for revisit in (find(db, key) for key in {label.revisit for label in given})
            if may_review(request, service, revisit)
            and given[0].trace_id in progress_of(request, db, revisit).withheld
        }
