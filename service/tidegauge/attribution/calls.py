"""Telling whether two tool steps are attempts at one call."""

import hashlib
import json

from tidegauge.traces.shapes import parsed
from tidegauge.traces.steps import Tool

Call = tuple[str | None, str]
_SORTED = json.JSONEncoder(sort_keys=True)


def call_of(step: Tool) -> Call:
    """What the attempts at one call share: the tool, and its key or else its arguments."""
    return step.name, step.idempotency_key or digest(parsed(step.arguments))


def digest(value: object) -> str:
    spelled = str(value) if isinstance(value, str | int) else _SORTED.encode(value)
    return hashlib.blake2b(spelled.encode(), digest_size=16).hexdigest()
