"""Storing the calls of a run: each is announced before it is made, and its reply follows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import orjson
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1.trace_pb2 import ResourceSpans, ScopeSpans, Span
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection

from tidegauge.clock import Clock
from tidegauge.config import Settings
from tidegauge.errors import InputError
from tidegauge.ingest.arrivals import read_export
from tidegauge.ingest.assembler import Assembler
from tidegauge.ledger.ledger import Ledger
from tidegauge.ledger.tombstones import Erased
from tidegauge.otlp.announced import ANNOUNCEMENT, FIELDS, REPLY
from tidegauge.otlp.encodings import PROTOBUF
from tidegauge.store.bulk import chunks
from tidegauge.suites.revisions import RunKey
from tidegauge.traces.fields import Name
from tidegauge.traces.intake import storable
from tidegauge.traces.packing import Encoding
from tidegauge.traces.trace import new_id

_TRACEPARENT = re.compile(rf"00-([0-9a-f]{{32}})-{ANNOUNCEMENT.hex()}-01")


class RunRequest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    version: Name
    environment: Name | None = None
    repeats: int = Field(1, ge=1, le=100)
    failed: bool = Field(False, description="Only the cases that did not pass the last whole run")
    cases: list[Any] | None = Field(None, description="For this run, in place of the stored ones")


@dataclass(frozen=True)
class Result:
    """`trace` has the fields of a native trace: what was asked, and the `output` or `error`."""

    traceparent: str
    trace: dict[str, Any]


def announce(
    connection: Connection, key: RunKey, cases: Sequence[str], settings: Settings, clock: Clock
) -> list[str]:
    """A traceparent for a call of each of the cases."""
    ids, now = [new_id() for _ in cases], clock()
    names = {f"tidegauge.{name}": value for name, value in key._asdict().items()}
    spans = [
        _span(trace_id, ANNOUNCEMENT, names | {"tidegauge.case": case}, now)
        for trace_id, case in zip(ids, cases, strict=True)
    ]
    _store(connection, key.app, spans, settings, clock)
    return [f"00-{trace_id}-{ANNOUNCEMENT.hex()}-01" for trace_id in ids]


def record_replies(
    connection: Connection, app: str, results: Sequence[Result], settings: Settings, clock: Clock
) -> None:
    ids = [found[1] if (found := _TRACEPARENT.fullmatch(r.traceparent)) else "" for r in results]
    ledger, erased = Ledger(connection, ids), Erased(connection).among("trace", ids)
    spans = []
    for trace_id, result in zip(ids, results, strict=True):
        if trace_id not in ledger.stored_ids and trace_id not in erased:
            raise InputError(f"no call has the traceparent {result.traceparent!r}", "unknown_call")
        fields = orjson.dumps(storable(result.trace)).decode()
        spans.append(_span(trace_id, REPLY, {FIELDS: fields}, clock()))
    _store(connection, app, spans, settings, clock)


def _span(trace_id: str, span_id: bytes, attributes: Mapping[str, str], now: datetime) -> Span:
    at = round(now.timestamp() * 1e6) * 1000
    return Span(
        trace_id=bytes.fromhex(trace_id),
        span_id=span_id,
        name="tidegauge run",
        start_time_unix_nano=at,
        end_time_unix_nano=at,
        attributes=_pairs(attributes),
    )


def _pairs(attributes: Mapping[str, str]) -> list[KeyValue]:
    return [KeyValue(key=k, value=AnyValue(string_value=v)) for k, v in attributes.items()]


def _store(
    connection: Connection, app: str, spans: Sequence[Span], settings: Settings, clock: Clock
) -> None:
    resource, assembler = (
        Resource(attributes=_pairs({"service.name": app})),
        Assembler(settings, clock),
    )
    for some in chunks(spans):
        batch = ResourceSpans(resource=resource, scope_spans=[ScopeSpans(spans=some)])
        body = ExportTraceServiceRequest(resource_spans=[batch]).SerializeToString()
        arrivals = read_export(body, PROTOBUF, Encoding.SPANS, clock(), settings)[0]
        assembler.record(connection, arrivals)
