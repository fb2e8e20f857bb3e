"""Storing spans as they come, and assessing each trace once its root has, or it has settled."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from msgspec import structs
from sqlalchemy import Connection, select

from tidegauge.clock import Clock
from tidegauge.config import Settings
from tidegauge.errors import InputError
from tidegauge.feedback.record import claim, turn_away
from tidegauge.ingest import routes
from tidegauge.ingest.admission import Admission
from tidegauge.ingest.arrivals import Arrival, Ready
from tidegauge.ingest.checking import Checked
from tidegauge.ingest.entering import enter
from tidegauge.ingest.evaluations import record_evaluations
from tidegauge.ingest.rebuild import pieces_of
from tidegauge.ledger.entry import Entry, State
from tidegauge.ledger.ledger import Ledger
from tidegauge.ledger.rows import IS_DUE, entries
from tidegauge.ledger.tombstones import Erased
from tidegauge.otlp.request import Request, read_request
from tidegauge.otlp.spans import moment
from tidegauge.otlp.wire import ID_SIZE
from tidegauge.traces.packing import Fragment
from tidegauge.traces.trace import OVERFLOW, Trace

SPAN_LIMIT = 20_000
# Reading a longer trace again for each late span would cost time that grows with its square.
_READ_AT_ONCE = 200
_SETTLED_AT_ONCE = 200


class Assembler:
    def __init__(self, settings: Settings, clock: Clock) -> None:
        self.settings, self.clock, self._admission = settings, clock, Admission(settings.limits)

    def record(self, connection: Connection, arrivals: Sequence[Arrival]) -> list[int | InputError]:
        """Returns, for each arrival, how many of its items were new."""
        now = self.clock()
        ids = [each.trace_id for each in arrivals]
        ledger = Ledger(connection, ids)
        erased = _erased(connection, ids)
        results: list[int | InputError] = []
        fresh: dict[str, list[Arrival]] = {}
        for each in arrivals:
            entry = ledger.get(each.trace_id)
            seen = entry.spans or b""
            unseen = b"" if entry.id in erased else self._too_old(each, now) or _unseen(entry, each)
            results.append(len(unseen) // ID_SIZE if isinstance(unseen, bytes) else unseen)
            if isinstance(unseen, bytes) and unseen:
                ledger.keep(Fragment(entry.id, len(seen) // ID_SIZE, each.encoding, each.packed))
                fresh.setdefault(entry.id, []).append(each)
                ledger.put(structs.replace(entry, spans=seen + unseen))
        due = [key for key, came in fresh.items() if self._is_due(ledger, key, came, now)]
        whole = {k: came[0].alone for k, came in fresh.items() if _is_all(ledger.get(k), came)}
        self._assess(ledger, due, whole, now, settled=False)
        ledger.write()
        record_evaluations(connection, arrivals, self.settings, now)
        return results

    def settle(self, connection: Connection) -> bool:
        """Assess some traces whose time has come. Returns whether more may be waiting."""
        now = self.clock()
        due = due_ids(connection, now)
        ledger = Ledger(connection, due)
        self.reassess(ledger, [key for key in due if (ledger.get(key).due_at or now) <= now])
        ledger.write()
        return len(due) == _SETTLED_AT_ONCE

    def reassess(self, ledger: Ledger, trace_ids: Sequence[str]) -> None:
        self._assess(ledger, trace_ids, {}, self.clock(), settled=True)

    def _too_old(self, arrival: Arrival, now: datetime) -> InputError | None:
        if not (self.settings.retention.traces and arrival.end):
            return None
        return self.settings.retention.refusal(moment(arrival.end), now)

    def _is_due(self, ledger: Ledger, trace_id: str, new: list[Arrival], now: datetime) -> bool:
        """Whether to assess it now. If not, it is given a time."""
        entry = ledger.get(trace_id)
        was_read = entry.state in (State.ASSESSED, State.IGNORED)
        if was_read and len(entry.spans or b"") > _READ_AT_ONCE * ID_SIZE:
            ledger.put(structs.replace(entry, due_at=now))
            return False
        if was_read or any(each.has_entry for each in new):
            return True
        ledger.put(self._waiting(entry, now))
        return False

    def _waiting(self, entry: Entry, now: datetime) -> Entry:
        return structs.replace(entry, state=State.OPEN, due_at=now + self.settings.settle_after)

    def _assess(
        self,
        ledger: Ledger,
        trace_ids: Sequence[str],
        whole: Mapping[str, Request | Ready | None],
        now: datetime,
        *,
        settled: bool,
    ) -> None:
        """Those that did not arrive `whole` are read from their fragments."""
        connection, ready = ledger.connection, self._admitted_as_checked(ledger, whole, now)
        read = {key: each for key, each in whole.items() if isinstance(each, Request)}
        unchecked = [key for key in trace_ids if key not in ready]
        stored = ledger.sent([key for key in unchecked if key not in read])
        requests: list[tuple[Request, State]] = []
        for key in unchecked:
            entry = ledger.get(key)
            request = read.get(key) or read_request(key, pieces_of(stored[key]), self.settings)
            is_waiting = entry.state in (State.AWAITED, State.OPEN) and not settled
            if is_waiting and (request is None or request.trace.partial):
                ledger.put(self._waiting(entry, now))
                continue
            if request:
                requests.append((request, entry.state))
            if not (request and request.has_work):
                ledger.put(structs.replace(entry.set_aside(State.IGNORED, now), spans=entry.spans))
        new = [(r, state is State.IGNORED) for r, state in requests if state is not State.ASSESSED]
        routes.learn(connection, new, ready.values())
        failed = [r for r, _ in requests if r.trace.error and not r.has_work]
        traces = [request.trace for request, _ in requests if request.has_work]
        traces = self._admitted(
            ledger, traces + routes.outages(connection, failed, self.settings), now
        )
        responses = {request.trace.id: request.response_ids for request, _ in requests}
        responses |= {key: each.response_ids for key, each in ready.items()}
        admitted: dict[str, Trace | Checked] = {trace.id: trace for trace in traces}
        admitted |= {key: each.checked for key, each in ready.items()}
        claim(ledger, ((name, key) for key in admitted for name in (key.upper(), *responses[key])))
        enter(ledger, [admitted[key] for key in trace_ids if key in admitted], self.settings, now)

    def _admitted_as_checked(
        self, ledger: Ledger, whole: Mapping[str, Request | Ready | None], now: datetime
    ) -> dict[str, Ready]:
        """Those whose check ahead stands: not an erased user's, nor one that is past a limit."""
        ready = {key: each for key, each in whole.items() if isinstance(each, Ready)}
        if not (checked := [each.checked.entry for each in ready.values()]):
            return {}
        erased = Erased(ledger.connection).covered((e.id, e.user, e.time or now) for e in checked)
        kept = [each for each in checked if each.id not in erased]
        refused = self._admission.refusals(ledger.connection, kept, now)
        return {each.id: ready[each.id] for each in kept if each.id not in refused}

    def _admitted(self, ledger: Ledger, traces: list[Trace], now: datetime) -> list[Trace]:
        """Whose a trace is shows only after its spans were acknowledged, too late for a refusal."""
        if not traces:
            return []
        connection = ledger.connection
        if erased := Erased(connection).covered((each.id, each.user, each.time) for each in traces):
            turn_away(ledger, erased, now)
            traces = [each for each in traces if each.id not in erased]
        refused = self._admission.refusals(connection, traces, now)
        return [_overflowing(t, refused[t.id].code) if t.id in refused else t for t in traces]


def _erased(connection: Connection, trace_ids: Sequence[str]) -> set[str]:
    """One that was erased before it came may have been named in upper case."""
    spellings = (each for key in trace_ids for each in (key, key.upper()))
    return {each.lower() for each in Erased(connection).among("trace", spellings)}


def _is_all(entry: Entry, came: Sequence[Arrival]) -> bool:
    """Whether the trace has nothing but what came in one arrival."""
    return len(came) == 1 and entry.state is State.AWAITED


def _overflowing(trace: Trace, code: str) -> Trace:
    if code == "too_many_apps":
        trace = replace(trace, app=OVERFLOW, environment=OVERFLOW)
    return replace(
        trace,
        segment=trace.segment if code == "too_many_versions" else OVERFLOW,
        version=trace.version if code == "too_many_segments" else OVERFLOW,
    )


def due_ids(connection: Connection, now: datetime) -> list[str]:
    due = select(entries.c.id).where(IS_DUE, entries.c.due_at <= now).order_by(entries.c.due_at)
    return list(connection.scalars(due.limit(_SETTLED_AT_ONCE)))


def _unseen(entry: Entry, arrival: Arrival) -> bytes | InputError:
    """The ids of the arrival's items that the entry does not have."""
    ids = arrival.ids
    if entry.spans is None and entry.state is not State.AWAITED:
        return InputError(f"the id {entry.id} belongs to a native trace", "id_conflict")
    if entry.spans == b"":  # Its content has expired, so nothing can be added to it.
        return b""
    if seen := entry.spans or b"":
        known = set(_each_id(seen))
        ids = b"".join([each for each in _each_id(ids) if each not in known])
    if len(seen) + len(ids) > SPAN_LIMIT * ID_SIZE:
        return InputError(f"a trace holds at most {SPAN_LIMIT} spans", "too_many_spans")
    return ids


def _each_id(joined: bytes) -> list[bytes]:
    return [joined[at : at + ID_SIZE] for at in range(0, len(joined), ID_SIZE)]
