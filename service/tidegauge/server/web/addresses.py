"""Reading a page's address, which people edit, paste and get from links that add to it."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from tidegauge.server.web.links import DOTS

_ALIKE = 0.75
_SPELLED = {spelled.encode(): name for name, spelled in DOTS.items()}


def filters_in(request: Request, names: Iterable[str], *keep_blank: str) -> dict[str, str]:
    """The page's own parameters, less those that a form sent empty.

    A `window` of `START/END` stands for those two, so that one select can offer a fixed period
    beside the trailing ones, and choosing either replaces the other.
    """
    request.state.filters = known = set(names)
    query = dict(request.query_params)
    start, is_fixed, end = query.get("window", "").partition("/")
    if is_fixed:
        query |= {"window": "", "start": start, "end": end}
    return {k: value for k, value in query.items() if k in known and (value or k in keep_blank)}


def mistyped(request: Request) -> Iterator[tuple[str, str]]:
    """Each parameter that the page ignored though it resembles one of its own, and that one."""
    known = set(getattr(request.state, "filters", ()))
    if dependant := getattr(request.scope.get("route"), "dependant", None):
        known |= {each.alias for each in dependant.query_params}
    for name in list(request.query_params)[:50]:
        if name not in known:
            for meant in get_close_matches(name[:50].lower(), known, 1, _ALIKE):
                yield name[:50], meant


class DottedNames:
    """Gives the routes the name that `links.DOTS` spelled."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") in ("GET", "HEAD"):
            last = (scope.get("raw_path") or b"").rpartition(b"/")[2]
            if name := _SPELLED.get(last):
                scope = {**scope, "path": f"{scope['path'].rpartition('/')[0]}/{name}"}
        await self._app(scope, receive, send)
