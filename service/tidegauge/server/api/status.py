"""Liveness and readiness."""

import asyncio

from fastapi import APIRouter, Request

from tidegauge.errors import UnavailableError
from tidegauge.server.api.context import runtime_of

router = APIRouter(tags=["status"])


@router.get("/healthz")
@router.head("/healthz", include_in_schema=False)
async def healthz() -> dict[str, str]:
    """The process is alive."""
    return {"status": "ok"}


@router.get("/readyz")
@router.head("/readyz", include_in_schema=False)
async def readyz(request: Request) -> dict[str, str]:
    """The database takes writes."""
    # Not in the routes' own threads, which may all be waiting for the database.
    if fault := await asyncio.to_thread(runtime_of(request).readiness.fault):
        raise UnavailableError(fault)
    return {"status": "ready"}
