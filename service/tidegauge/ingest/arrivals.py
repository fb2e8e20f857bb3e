"""All that can be made of an export request without the database."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct

from tidegauge.config import Settings
from tidegauge.ingest.checking import Checked, PassOn, keep_unchecked
from tidegauge.lockstep import AT_ONCE
from tidegauge.otlp import wire
from tidegauge.otlp.encodings import decode
from tidegauge.otlp.evaluations import Evaluation
from tidegauge.otlp.masked import mask
from tidegauge.otlp.request import Request, Route, read_each
from tidegauge.traces.masking import Masker
from tidegauge.traces.packing import Encoding, pack
from tidegauge.traces.trace import Trace

# A huge request's other traces are read by the writer, a slice at a time, so as not to be held.
_READ_AHEAD = 2_000
_IS_ENTRY, _END, _TRACE_ID = attrgetter("is_entry"), attrgetter("end"), attrgetter("trace_id")


class Ready(Struct):
    """A request that was checked ahead."""

    checked: Checked
    routes: list[Route]
    response_ids: tuple[str, ...]


class Arrival(Struct):
    """What one export request held of one trace."""

    trace_id: str
    service: str
    encoding: Encoding
    packed: bytes
    ids: bytes  # Of its spans or log records, joined.
    end: int  # Of its last span, in nanoseconds; 0 if it has none.
    has_entry: bool
    evaluations: tuple[Evaluation, ...]
    alone: Request | Ready | None  # What it says if it is the whole trace, as it often is.

    @property
    def size(self) -> int:
        """How many spans or log records it has."""
        return len(self.ids) // wire.ID_SIZE

    @property
    def to_check(self) -> Trace | None:
        """A trace that lacks its root waits for it."""
        if isinstance(read := self.alone, Request) and read.has_work and not read.trace.partial:
            return read.trace
        return None

    def keep(self, checked: Checked) -> None:
        if self.alone:
            self.alone = Ready(checked, self.alone.routes, self.alone.response_ids)


class Arrivals(NamedTuple):
    items: list[Arrival]
    rejected: wire.Rejections


def read_export(
    body: bytes,
    media_type: str,
    encoding: Encoding,
    now: datetime,
    settings: Settings,
    pass_on: PassOn = keep_unchecked,
) -> Arrivals:
    """A few traces at a time are read and passed on, while they are in the processor's cache."""
    kind, split = wire.SIGNALS[encoding]
    request, unreadable = decode(body, media_type, kind)
    if settings.mask:
        mask(request, Masker(settings.mask))
    found = Arrivals([], Counter())
    pieces = wire.within_copy_limit(split(request, now, found.rejected))
    while some := _next_arrivals(pieces, settings, are_read=len(found.items) < _READ_AHEAD):
        found.items.extend(some)
        pass_on(some)
    if unreadable:
        found.rejected["", "unreadable"] = unreadable
    return found


def _next_arrivals(
    pieces: Iterator[wire.Piece], settings: Settings, *, are_read: bool
) -> list[Arrival]:
    some = list(islice(pieces, AT_ONCE))
    entered = list(filter(_has_entry, some)) if are_read else []
    read = dict(zip(map(_TRACE_ID, entered), read_each(entered, settings), strict=True))
    return [_arrival(piece, read.get(piece.trace_id)) for piece in some]


def _has_entry(piece: wire.Piece) -> bool:
    return any(map(_IS_ENTRY, piece.spans.values()))


def _arrival(piece: wire.Piece, alone: Request | None) -> Arrival:
    return Arrival(
        piece.trace_id,
        piece.service.name,
        piece.encoding,
        pack(piece.payload),
        b"".join([*piece.spans, *piece.logs]),
        max(map(_END, piece.spans.values()), default=0),
        alone is not None or _has_entry(piece),
        tuple(piece.evaluations),
        alone,
    )
