"""Addresses of pages, and of the traces behind a number."""

from collections.abc import Mapping
from datetime import datetime
from typing import Protocol
from urllib.parse import quote, urlencode

from tidegauge.clock import rfc3339
from tidegauge.rates.definitions import RATES


class Where(Protocol):
    """A frame, an alert, or anything else that is of one app in one environment."""

    @property
    def app(self) -> str: ...
    @property
    def environment(self) -> str: ...


def url(path: str, name: str | None = None, /, **query: object) -> str:
    """`name` is a user's, and may hold anything. A parameter of None is left out."""
    given = {
        key: rfc3339(value) if isinstance(value, datetime) else value
        for key, value in query.items()
        if value is not None
    }
    path = path if name is None else f"{path}/{quote(name, safe='')}"
    return f"{path}?{urlencode(given)}" if given else path


def app_url(where: Where, **query: object) -> str:
    return url("/apps", where.app, environment=where.environment, **query)


def traces_url(frame: Where, rate: str | None = None, **more: object) -> str:
    """The frame's live requests, or only those in the numerator of one of its rates."""
    names = "app", "environment", "version", "segment", "start", "end"
    scope = {name: getattr(frame, name, None) for name in names}
    counted: Mapping[str, object] = RATES[rate].filter if rate in RATES else {}
    return url("/traces", **{**scope, "suite": "", **counted, **more})
