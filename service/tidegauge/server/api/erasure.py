"""Erasure."""

from fastapi import APIRouter

from tidegauge.lifecycle import erasure
from tidegauge.lifecycle.erasure import Erasure
from tidegauge.server.api.context import Service
from tidegauge.traces.fields import Id

router = APIRouter(prefix="/api/v1", tags=["erasure"])


@router.delete("/traces/{trace_id:path}", response_model_exclude_defaults=True)
def erase_trace(service: Service, trace_id: str) -> Erasure:
    """Remove a trace from every table, for good. Safe to repeat."""
    return erasure.erase_trace(service.database, trace_id, service.clock())


@router.delete("/users/{user:path}", response_model_exclude_defaults=True)
def erase_user(service: Service, user: Id) -> Erasure:
    """Remove a user's traces and ratings up to now from every table, for good. Safe to repeat."""
    spellings = [user, service.masker.field("user", user)]
    return erasure.erase_user(service.database, spellings, service.clock())
