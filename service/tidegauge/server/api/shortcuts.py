"""Taking the busiest routes past FastAPI's router, whose layers cost each single post."""

from collections.abc import Iterable

from fastapi import APIRouter, Request
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Receive, Scope, Send


class Shortcuts:
    """For routes that are given only the request, and return a whole response."""

    def __init__(self, app: ASGIApp, routers: Iterable[APIRouter]) -> None:
        self._app = app
        self._endpoints = {
            (method, route.path): route.endpoint
            for router in routers
            for route in router.routes
            if isinstance(route, APIRoute)
            for method in route.methods or ()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        endpoint = self._endpoints.get((scope.get("method", ""), scope.get("path", "")))
        answer = self._app
        if endpoint:
            request = Request(scope, receive)
            try:
                answer = await endpoint(request)
            except Exception as error:
                handlers = request.app.exception_handlers
                kind = next(each for each in type(error).__mro__ if each in handlers)
                if kind is Exception:  # The outermost layer answers for a fault, and logs it.
                    raise
                answer = await handlers[kind](request, error)
        await answer(scope, receive, send)
