"""Values that a tracer recorded in no fixed shape: as JSON or as its text, alone or in a list."""

from collections.abc import Iterable, Mapping
from typing import Any

import orjson

from tidegauge.errors import InputError
from tidegauge.traces.fields import as_text
from tidegauge.traces.intake import DEPTH_LIMIT, storable


def parsed(value: Any) -> Any:
    """The JSON object or array that a text holds, unless it is too deep; else the value."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            found = orjson.loads(value)
            return found if _is_shallow(value) else storable(found)
        except (orjson.JSONDecodeError, InputError):
            return value
    return value


def _is_shallow(text: str) -> bool:
    return len(text) <= 2 * DEPTH_LIMIT or text.count("{") + text.count("[") <= DEPTH_LIMIT


def listed(value: Any) -> list[Any]:
    if value is None:
        return []
    value = parsed(value)
    return value if isinstance(value, list) else [value]


def mapping(value: Any) -> dict[str, Any]:
    if isinstance(value, str):
        value = parsed(value)
    return value if isinstance(value, dict) else {}


def first_of(given: Mapping[str, Any], keys: Iterable[str]) -> Any:
    """The value of the first of these keys that is there."""
    for key in keys:
        if key in given:
            return given[key]
    return None


def optional_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else as_text(value)
