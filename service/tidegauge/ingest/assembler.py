"""Storing spans as they come, and assessing each trace once its root has, or it has settled."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from tidegauge.clock import Clock
from tidegauge.config import Settings
from tidegauge.errors import InputError
from tidegauge.feedback.model import Feedback
from tidegauge.feedback.record import Received, enter_feedback, turn_away
from tidegauge.ingest import routes
from tidegauge.ingest.admission import Admission, past_retention
from tidegauge.ingest.entering import enter
from tidegauge.ingest.rebuild import pieces_of
from tidegauge.otlp.evaluations import Evaluation
from tidegauge.otlp.request import Request, read_request
from tidegauge.otlp.spans import moment
from tidegauge.otlp.wire import ID_SIZE, Piece
from tidegauge.traces import fragments
from tidegauge.traces.entry import IS_DUE, Entry, State, entries
from tidegauge.traces.fragments import Fragment
from tidegauge.traces.ledger import Ledger
from tidegauge.traces.tombstones import Erased
from tidegauge.traces.trace import OVERFLOW, Trace

SPAN_LIMIT = 20_000
# Reading a longer trace again for each late span would cost time that grows with its square.
_READ_AT_ONCE = 200
_SETTLED_AT_ONCE = 200


class Arrival(NamedTuple):
    piece: Piece
    packed: bytes
    alone: Request | None  # What it says if it is the whole trace, as it usually is.


class Assembler:
    def __init__(self, settings: Settings, clock: Clock) -> None:
        self.settings, self.clock, self._admission = settings, clock, Admission(settings.limits)

    def prepare(self, piece: Piece) -> Arrival:
        """What needs no transaction, and so can be done while another commits."""
        alone = read_request(piece.trace_id, [piece], self.settings) if _has_entry(piece) else None
        return Arrival(piece, fragments.pack(piece.payload), alone)

    def record(self, connection: Connection, arrivals: Sequence[Arrival]) -> list[int | InputError]:
        """Returns, for each piece, how many of its items were new."""
        now, pieces = self.clock(), [arrival.piece for arrival in arrivals]
        scores = [
            _as_feedback(each, now)
            for p in pieces
            for each in p.evaluations
            if each.level is not None
        ]
        ids = [piece.trace_id for piece in pieces] + [each.feedback.trace_id for each in scores]
        ledger = Ledger(connection, ids)
        erased = Erased(connection).among("trace", ids)
        results: list[int | InputError] = []
        new: list[Fragment] = []
        fresh: dict[str, list[Arrival]] = {}
        for arrival in arrivals:
            piece, packed, _ = arrival
            entry = ledger.get(piece.trace_id)
            seen = entry.spans or b""
            unseen = (
                b"" if entry.id in erased else self._too_old(piece, now) or _unseen(entry, piece)
            )
            results.append(len(unseen) // ID_SIZE if isinstance(unseen, bytes) else unseen)
            if isinstance(unseen, bytes) and unseen:
                new.append(Fragment(entry.id, len(seen) // ID_SIZE, piece.encoding, packed))
                fresh.setdefault(entry.id, []).append(arrival)
                ledger.put(entry._replace(spans=seen + unseen))
        ready = {key: came for key, came in fresh.items() if self._is_ready(ledger, key, came, now)}
        fragments_before = fragments.load(
            connection, [key for key in ledger.stored_ids if key in ready]
        )
        fragments.append(connection, new)
        self._assess(ledger, fragments_before, ready, now, settled=False)
        enter_feedback(ledger, [each for each in scores if each.feedback.trace_id not in erased])
        ledger.write()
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
        stored = fragments.load(ledger.connection, trace_ids)
        self._assess(ledger, stored, dict.fromkeys(trace_ids, ()), self.clock(), settled=True)

    def _too_old(self, piece: Piece, now: datetime) -> InputError | None:
        if not (self.settings.retention.traces and piece.spans):
            return None
        return past_retention(moment(max(s.end for s in piece.spans.values())), self.settings, now)

    def _is_ready(self, ledger: Ledger, trace_id: str, new: list[Arrival], now: datetime) -> bool:
        """Whether to assess it now. If not, it is given a time."""
        entry = ledger.get(trace_id)
        was_read = entry.state in (State.ASSESSED, State.IGNORED)
        if was_read and len(entry.spans or b"") > _READ_AT_ONCE * ID_SIZE:
            ledger.put(entry._replace(due_at=now))
            return False
        if was_read or any(_has_entry(each.piece) for each in new):
            return True
        ledger.put(entry._replace(state=State.OPEN, due_at=now + self.settings.settle_after))
        return False

    def _assess(
        self,
        ledger: Ledger,
        stored: Mapping[str, Sequence[Fragment]],
        new: Mapping[str, Sequence[Arrival]],
        now: datetime,
        *,
        settled: bool,
    ) -> None:
        requests: list[tuple[Request, State]] = []
        for trace_id, came in new.items():
            entry, request = ledger.get(trace_id), self._read(trace_id, stored.get(trace_id), came)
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
        enter(ledger, self._admitted(ledger, traces, now), self.settings, now)

    def _read(
        self, trace_id: str, stored: Sequence[Fragment] | None, came: Sequence[Arrival]
    ) -> Request | None:
        if not stored and len(came) == 1 and came[0].alone:
            return came[0].alone
        pieces = [*pieces_of(stored or ()), *(each.piece for each in came)]
        return read_request(trace_id, pieces, self.settings)

    def _admitted(self, ledger: Ledger, traces: list[Trace], now: datetime) -> list[Trace]:
        """Whose a trace is shows only after its spans were acknowledged, too late for a refusal."""
        connection = ledger.connection
        if erased := Erased(connection).covered((each.id, each.user, each.time) for each in traces):
            turn_away(ledger, erased, now)
            traces = [each for each in traces if each.id not in erased]
        refused = self._admission.refusals(connection, traces, now)
        return [_overflowing(t, refused[t.id].code) if t.id in refused else t for t in traces]


def _has_entry(piece: Piece) -> bool:
    return any(span.is_entry for span in reversed(piece.spans.values()))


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


def _unseen(entry: Entry, piece: Piece) -> bytes | InputError:
    """The ids of the piece's items that the entry does not have."""
    ids = [*piece.spans, *piece.logs]
    if entry.spans is None and entry.state is not State.AWAITED:
        return InputError(f"the id {entry.id} belongs to a native trace", "id_conflict")
    if entry.spans == b"":  # Its content has expired, so nothing can be added to it.
        return b""
    if seen := entry.spans or b"":
        known = {seen[at : at + ID_SIZE] for at in range(0, len(seen), ID_SIZE)}
        ids = [each for each in ids if each not in known]
    if len(seen) // ID_SIZE + len(ids) > SPAN_LIMIT:
        return InputError(f"a trace holds at most {SPAN_LIMIT} spans", "too_many_spans")
    return b"".join(ids)


def _as_feedback(evaluation: Evaluation, now: datetime) -> Received:
    feedback = Feedback(
        trace_id=evaluation.trace_id[:32],
        value=evaluation.level or 0.0,
        scale=(0, 1),
        comment=evaluation.explanation,
        source="user" if evaluation.by_human else "model",
        name=evaluation.name,
    )
    time = min(moment(evaluation.time), now) if evaluation.time else None
    return Received(feedback.model_copy(update={"time": time}), now)
