"""How a route gets at the running service."""

from typing import Annotated

from fastapi import Depends, Request

from tidegauge.server.runtime import Runtime


def runtime_of(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


async def _provide(request: Request) -> Runtime:
    return runtime_of(request)


Service = Annotated[Runtime, Depends(_provide)]
