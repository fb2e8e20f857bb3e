"""Storing spans as they come, and assessing each trace once its root has, or it has settled."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection, select

from tidegauge.clock import Clock
from tidegauge.config import Settings
from tidegauge.errors import InputError
from tidegauge.feedback.record import claim, turn_away
from tidegauge.ingest import routes
from tidegauge.ingest.admission import Admission
from tidegauge.ingest.arrivals import Arrival
from tidegauge.ingest.entering import enter
from tidegauge.ingest.evaluations import record_evaluations
from tidegauge.ingest.rebuild import pieces_of
from tidegauge.ledger import fragments
from tidegauge.ledger.entry import IS_DUE, Entry, State, entries
from tidegauge.ledger.ledger import Ledger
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
        new: list[Fragment] = []
        fresh: dict[str, list[Arrival]] = {}
        for each in arrivals:
            entry = ledger.get(each.trace_id)
            seen = entry.spans or b""
            unseen = b"" if entry.id in erased else self._too_old(each, now) or _unseen(entry, each)
            results.append(len(unseen) // ID_SIZE if isinstance(unseen, bytes) else unseen)
            if isinstance(unseen, bytes) and unseen:
                new.append(Fragment(entry.id, len(seen) // ID_SIZE, each.encoding, each.packed))
                fresh.setdefault(entry.id, []).append(each)
                ledger.put(entry._replace(spans=seen + unseen))
        fragments.append(connection, new)
        ready = [key for key, came in fresh.items() if self._is_ready(ledger, key, came, now)]
        whole = {key: came[0] for key, came in fresh.items() if _is_all(ledger.get(key), came)}
        self._assess(ledger, ready, whole, now, settled=False)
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

    def _is_ready(self, ledger: Ledger, trace_id: str, new: list[Arrival], now: datetime) -> bool:
        """Whether to assess it now. If not, it is given a time."""
        entry = ledger.get(trace_id)
        was_read = entry.state in (State.ASSESSED, State.IGNORED)
        if was_read and len(entry.spans or b"") > _READ_AT_ONCE * ID_SIZE:
            ledger.put(entry._replace(due_at=now))
            return False
        if was_read or any(each.has_entry for each in new):
            return True
        ledger.put(entry._replace(state=State.OPEN, due_at=now + self.settings.settle_after))
        return False

    def _assess(
        self,
        ledger: Ledger,
        trace_ids: Sequence[str],
        whole: Mapping[str, Arrival],
        now: datetime,
        *,
        settled: bool,
    ) -> None:
        """Those that did not arrive `whole` are read from their fragments."""
        read = {key: arrival.alone for key, arrival in whole.items()}
        stored = fragments.load(ledger.connection, [key for key in trace_ids if not read.get(key)])
        requests: list[tuple[Request, State]] = []
        for key in trace_ids:
            entry = ledger.get(key)
            request = read.get(key) or read_request(key, pieces_of(stored[key]), self.settings)
            is_waiting = entry.state in (State.AWAITED, State.OPEN) and not settled
            if is_waiting and (request is None or request.trace.partial):
                ledger.put(
                    entry._replace(state=State.OPEN, due_at=now + self.settings.settle_after)
                )
                continue
            if request:
                requests.append((request, entry.state))
            if not (request and request.has_work):
                ledger.put(entry.set_aside(State.IGNORED, now)._replace(spans=entry.spans))
        routes.learn(
            ledger.connection,
            [
                (request, state is State.IGNORED)
                for request, state in requests
                if state is not State.ASSESSED
            ],
        )
        failed = [
            request for request, _ in requests if request.trace.error and not request.has_work
        ]
        traces = [request.trace for request, _ in requests if request.has_work]
        traces += routes.outages(ledger.connection, failed, self.settings)
        admitted = self._admitted(ledger, traces, now)
        responses = {request.trace.id: request.response_ids for request, _ in requests}
        claim(ledger, {n: t.id for t in admitted for n in (t.id.upper(), *responses[t.id])})
        ahead = {key: each.checked for key, each in whole.items() if each.checked}
        # Those past the limit of apps were checked by the settings of an app that they are not in.
        moved = self._read_again(
            ledger, [t for t in admitted if t.app == OVERFLOW and t.id in ahead]
        )
        ahead = {key: checked for key, checked in ahead.items() if key not in moved}
        enter(ledger, [moved.get(t.id, t) for t in admitted], self.settings, now, ahead)

    def _read_again(self, ledger: Ledger, traces: Sequence[Trace]) -> dict[str, Trace]:
        """By id, with the content that they lost, and the names that they were admitted under."""
        stored = fragments.load(ledger.connection, [each.id for each in traces])
        return {
            t.id: replace(
                request.trace,
                app=t.app,
                environment=t.environment,
                version=t.version,
                segment=t.segment,
            )
            for t in traces
            if (request := read_request(t.id, pieces_of(stored[t.id]), self.settings))
        }

    def _admitted(self, ledger: Ledger, traces: list[Trace], now: datetime) -> list[Trace]:
        """Whose a trace is shows only after its spans were acknowledged, too late for a refusal."""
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
        known = {seen[at : at + ID_SIZE] for at in range(0, len(seen), ID_SIZE)}
        ids = tuple(each for each in ids if each not in known)
    if len(seen) // ID_SIZE + len(ids) > SPAN_LIMIT:
        return InputError(f"a trace holds at most {SPAN_LIMIT} spans", "too_many_spans")
    return b"".join(ids)
