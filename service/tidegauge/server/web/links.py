"""Addresses of pages, and of the traces behind a number."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Protocol
from urllib.parse import quote, urlencode

from tidegauge.clock import rfc3339
from tidegauge.rates.definitions import RATES
from tidegauge.wording import moment, period

# A browser resolves these two names as folders, even when they are percent-encoded. No other
# name is spelled with a bare "@", since `quote` encodes it.
DOTS = {".": "@.", "..": "@.."}


class Where(Protocol):
    """A frame, an alert, or anything else that is of one app in one environment."""

    @property
    def app(self) -> str: ...
    @property
    def environment(self) -> str: ...


class Timed(Protocol):
    @property
    def window(self) -> timedelta | None: ...
    @property
    def start(self) -> datetime | None: ...
    @property
    def end(self) -> datetime | None: ...


def url(path: str, name: str | None = None, /, **query: object) -> str:
    """`name` is a user's, and may hold anything. A parameter of None is left out."""
    given = {
        key: rfc3339(value) if isinstance(value, datetime) else value
        for key, value in query.items()
        if value is not None
    }
    path = path if name is None else f"{path}/{DOTS.get(name) or quote(name, safe='')}"
    return f"{path}?{urlencode(given)}" if given else path


def fixed_period(query: Timed) -> tuple[str, str] | None:
    """A query's own times as a value of `window`, and in words. None if it trails the present."""
    start, end = query.start, query.end
    if end and query.window and not start:
        start = end - query.window
    if start and end:
        return f"{rfc3339(start)}/{rfc3339(end)}", period(start, end)
    if start:
        return f"{rfc3339(start)}/", f"Since {moment(start)}"
    return (f"/{rfc3339(end)}", f"Until {moment(end)}") if end else None


def app_url(where: Where, **query: object) -> str:
    return url("/apps", where.app, environment=where.environment, **query)


def traces_url(frame: Where, rate: str | None = None, **more: object) -> str:
    """The frame's live requests, or only those in the numerator of one of its rates."""
    names = "app", "environment", "version", "segment", "start", "end"
    scope = {name: getattr(frame, name, None) for name in names}
    counted: Mapping[str, object] = RATES[rate].filter if rate in RATES else {}
    return url("/traces", **{**scope, "suite": "", **counted, **more})
