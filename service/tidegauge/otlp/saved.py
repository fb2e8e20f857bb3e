"""OTLP as it is saved: by a Collector's file exporter, or from Tempo's API."""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tidegauge.traces.packing import Encoding
from tidegauge.traces.shapes import mapping

_SIGNALS = {
    "resourceSpans": Encoding.SPANS,
    "resource_spans": Encoding.SPANS,
    "resourceLogs": Encoding.LOGS,
    "resource_logs": Encoding.LOGS,
}
_METRICS = ("resourceMetrics", "resource_metrics")
_OLDER_NAMES = {
    "batches": "resourceSpans",
    "instrumentationLibrarySpans": "scopeSpans",
    "instrumentationLibraryLogs": "scopeLogs",
    "instrumentationLibrary": "scope",
}
_IDS = {"traceId", "spanId", "parentSpanId", "trace_id", "span_id", "parent_span_id"}


def is_saved_otlp(item: object) -> bool:
    """A native trace names its app, and may have any other field."""
    known = (*_SIGNALS, *_METRICS, "batches")
    return "app" not in mapping(item) and any(name in _unwrapped(item) for name in known)


def has_metrics(item: object) -> bool:
    return any(name in mapping(item) for name in _METRICS)


def exports_in(item: object) -> Iterator[tuple[Encoding, bytes]]:
    """The item as the JSON bodies that an exporter of today would post."""
    for name, resources in _as_of_today(_unwrapped(item)).items():
        if name in _SIGNALS:
            yield _SIGNALS[name], json.dumps({name: resources}).encode()


def _unwrapped(item: object) -> Any:
    return mapping(mapping(item).get("trace")) or mapping(item)


def _as_of_today(part: Any) -> Any:
    if isinstance(part, list):
        return [_as_of_today(each) for each in part]
    if not isinstance(part, dict):
        return part
    return {
        _OLDER_NAMES.get(name, name): _as_hex(value) if name in _IDS else _as_of_today(value)
        for name, value in part.items()
    }


def _as_hex(given: object) -> object:
    """In base64, 8 and 16 bytes both end with padding, which hex never has."""
    if isinstance(given, str) and given.endswith("="):
        with suppress(ValueError):
            return base64.urlsafe_b64decode(given).hex()
    return given
