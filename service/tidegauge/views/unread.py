"""Spans that made no request, by who sent them.

They are read from the stored spans on demand. So ingest pays nothing, and what is masked, erased,
expired or later joins a request needs no care here.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import ScopeSpans
from sqlalchemy import Connection, select

from tidegauge.clock import DAY, EPOCH
from tidegauge.ledger import fragments
from tidegauge.ledger.entry import State
from tidegauge.ledger.rows import IS_DUE, entries
from tidegauge.otlp.announced import ANNOUNCEMENT
from tidegauge.otlp.spans import Service, moment, read_attributes
from tidegauge.store.bulk import chunks
from tidegauge.traces.packing import Encoding, Fragment
from tidegauge.views.remedies import for_unread

# A page ends at the first of these limits.
TRACE_LIMIT = 10_000
_BYTE_LIMIT = 32 * 2**20
_SOURCES_A_PAGE = 100

_AT_ONCE = 100
_SOURCE_LIMIT = 500  # Only traces with scopes by the dozen come to it.
_NAMES, _KEYS, _LENGTH = 5, 20, 100
_EXAMINED = 200  # Kinds of span, for each source.


@dataclass(frozen=True)
class Unread:
    """One instrumentation scope's spans in one service. `state` is `ignored` or `open`."""

    service: str
    scope: str
    scope_version: str
    state: State
    spans: int
    traces: int
    last_at: datetime
    span_names: list[str]
    attribute_keys: list[str]
    remedy: str


@dataclass(slots=True)
class _Seen:
    spans: int = 0
    end: int = 0
    traces: set[str] = field(default_factory=set)
    names: Counter[str] = field(default_factory=Counter)
    keys: dict[str, None] = field(default_factory=dict)

    def add(self, trace_id: str, scoped: ScopeSpans) -> None:
        self.traces.add(trace_id)
        for span in scoped.spans:
            self.spans += 1
            self.end = max(self.end, span.end_time_unix_nano)
            name = span.name[:_LENGTH]
            if name in self.names or len(self.names) < _EXAMINED:
                self.names[name] += 1
            if 0 < self.names[name] <= 3:  # Spans of one name have much the same keys.
                self.keys |= {each.key[:_LENGTH]: None for each in islice(span.attributes, 128)}


def unread_spans(
    connection: Connection, service: str | None, now: datetime, skip: int = 0
) -> tuple[list[Unread], int | None]:
    """Those of the last day, the latest first, and how many traces to `skip` for earlier ones."""
    wanted = skip + TRACE_LIMIT + 1
    listed = [
        (state, trace_id)
        for state in (State.OPEN, State.IGNORED)
        for trace_id in latest_ids(connection, state, now, wanted)
    ][skip:wanted]
    sources, read, size = defaultdict[tuple[str, str, str, State], _Seen](_Seen), 0, 0
    for some in chunks(listed[:TRACE_LIMIT], _AT_ONCE):
        states = {trace_id: state for state, trace_id in some}
        for fragment in _stored(connection, list(states)):
            size += len(payload := fragment.unpack())
            for name, scoped in scopes_in(payload):
                if scoped.spans and scoped.spans[0].span_id == ANNOUNCEMENT:
                    continue  # A run's call, which has yet to finish.
                scope, state = scoped.scope, states[fragment.trace_id]
                source = name, scope.name[:_LENGTH], scope.version[:_LENGTH], state
                if service in (None, name) and (source in sources or len(sources) < _SOURCE_LIMIT):
                    sources[source].add(fragment.trace_id, scoped)
        read += len(some)
        if size > _BYTE_LIMIT or len(sources) > _SOURCES_A_PAGE:
            break
    found = [_unread(*source, seen) for source, seen in sources.items()]
    found.sort(key=lambda each: each.last_at, reverse=True)
    return found, skip + read if read < len(listed) else None


def latest_ids(connection: Connection, state: State, now: datetime, limit: int) -> list[str]:
    c = entries.c
    query = select(c.id).where(c.state == state).limit(limit)
    if state is State.OPEN:
        query = query.where(IS_DUE, c.due_at > EPOCH).order_by(c.due_at.desc(), c.id)
    else:  # Only requests have an app, so its index passes over them.
        query = query.where(c.app == "", c.time >= now - DAY).order_by(c.time.desc(), c.id)
    return list(connection.scalars(query))


def scope_names(connection: Connection, trace_ids: list[str]) -> set[str]:
    return {
        scoped.scope.name
        for fragment in _stored(connection, trace_ids)
        for _, scoped in scopes_in(fragment.unpack())
    }


def scopes_in(payload: bytes) -> Iterator[tuple[str, ScopeSpans]]:
    """Each with the name of its service."""
    for each in ExportTraceServiceRequest.FromString(payload).resource_spans:
        named = [pair for pair in each.resource.attributes if pair.key == "service.name"]
        service = Service.of(read_attributes(named)).name
        yield from ((service, scoped) for scoped in each.scope_spans)


def _stored(connection: Connection, trace_ids: list[str]) -> Iterator[Fragment]:
    for stored in fragments.load(connection, trace_ids).values():
        yield from (each for each in stored if each.encoding is Encoding.SPANS)


def _unread(service: str, scope: str, version: str, state: State, seen: _Seen) -> Unread:
    return Unread(
        service,
        scope,
        version,
        state,
        seen.spans,
        len(seen.traces),
        moment(seen.end),
        [name for name, _ in seen.names.most_common(_NAMES)],
        sorted(islice(seen.keys, _KEYS)),
        for_unread(scope, state),
    )
