"""Storing native traces: each exactly once, with what was sent kept whole."""

from collections.abc import Callable, Sequence

import orjson
from sqlalchemy import Connection

from tidegauge.clock import Clock
from tidegauge.config import Settings
from tidegauge.errors import InputError
from tidegauge.feedback.record import turn_away
from tidegauge.ingest.admission import Admission
from tidegauge.ingest.entering import enter
from tidegauge.ingest.posted import Posted, read_posted
from tidegauge.ledger.entry import State
from tidegauge.ledger.ledger import Ledger
from tidegauge.ledger.tombstones import Erased
from tidegauge.traces.intake import Stored
from tidegauge.traces.native import read_trace
from tidegauge.traces.packing import Encoding, Fragment
from tidegauge.traces.trace import Trace


class NativeRecorder:
    def __init__(self, settings: Settings, clock: Clock) -> None:
        self.settings, self.clock = settings, clock
        self._admission = Admission(settings.limits)

    def read(self, item: object, warn: Callable[[str], None]) -> Posted:
        return read_posted(item, warn, self.clock(), self.settings)

    def record(
        self, connection: Connection, arrivals: Sequence[Posted]
    ) -> list[Stored | InputError]:
        ledger, now = Ledger(connection, [each.id for each in arrivals]), self.clock()
        erased = Erased(connection).covered((a.id, a.subject.user, a.time) for a in arrivals)
        if unseen := [key for key in erased if ledger.get(key).state is State.AWAITED]:
            turn_away(ledger, unseen, now)
        refused = self._admission.refusals(connection, [a.subject for a in arrivals], now)
        earlier = ledger.sent(ledger.stored_ids)
        new: dict[str, Posted] = {}
        results: list[Stored | InputError] = []
        for arrival in arrivals:
            trace_id = arrival.id
            if trace_id in erased:  # Told that it is a duplicate, the sender stops trying.
                results.append(Stored(trace_id, duplicate=True))
            elif trace_id in refused:
                results.append(refused[trace_id])
            elif trace_id in new:
                results.append(_resent(arrival, [new[trace_id].fragment], self.settings))
            elif ledger.get(trace_id).state is not State.AWAITED:
                results.append(_resent(arrival, earlier[trace_id], self.settings))
            else:
                new[trace_id] = arrival
                ledger.keep(arrival.fragment)
                results.append(Stored(trace_id))
        enter(ledger, [arrival.content for arrival in new.values()], self.settings, now)
        ledger.write()
        return results


def _resent(
    arrival: Posted, earlier: Sequence[Fragment], settings: Settings
) -> Stored | InputError:
    """The two are compared as read, so that the order or spelling of fields makes no difference."""
    again = arrival.fragment.unpack()

    def read(sent: bytes) -> Trace:
        return read_trace(orjson.loads(sent), arrival.id, arrival.time, settings)[0]

    for fragment in earlier:
        if fragment.encoding is not Encoding.NATIVE or (
            (sent := fragment.unpack()) != again and read(sent) != read(again)
        ):
            detail = f"id: {arrival.id!r} already belongs to a trace with different content"
            return InputError(detail, "id_conflict")
    return Stored(arrival.id, duplicate=True)
