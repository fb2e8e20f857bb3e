"""All that can be made of an export request without the database."""

from collections import Counter
from datetime import datetime
from typing import NamedTuple

from tidegauge.config import Settings
from tidegauge.ingest.checking import Checked, check_ahead
from tidegauge.otlp import wire
from tidegauge.otlp.encodings import decode
from tidegauge.otlp.evaluations import Evaluation
from tidegauge.otlp.masked import mask
from tidegauge.otlp.request import Request, read_request
from tidegauge.traces.masking import Masker
from tidegauge.traces.packing import Encoding, pack


class Arrival(NamedTuple):
    """What one export request held of one trace."""

    trace_id: str
    service: str
    encoding: Encoding
    packed: bytes
    ids: tuple[bytes, ...]  # Of its spans or log records.
    end: int  # Of its last span, in nanoseconds; 0 if it has none.
    has_entry: bool
    evaluations: tuple[Evaluation, ...]
    alone: Request | None  # What it says if it is the whole trace, as it often is.
    checked: Checked | None = None  # Of `alone`.


def read_export(
    body: bytes,
    media_type: str,
    encoding: Encoding,
    now: datetime,
    settings: Settings,
    ahead: bool = False,
) -> tuple[list[Arrival], Counter[tuple[str, str]]]:
    """The arrivals, and the number of items rejected by service and cause."""
    kind, split = wire.SIGNALS[encoding]
    request, unreadable = decode(body, media_type, kind)
    if settings.mask:
        mask(request, Masker(settings.mask))
    # The traces of a huge request are read later, a slice at a time, so as not to be held at once.
    unread: list[Arrival] = []
    export = split(request, now, wire.Export(set_aside=lambda p: unread.append(_arrival(p, None))))
    if unreadable:
        export.rejected["", "unreadable"] = unreadable
    rest = [_arrival(piece, None if unread else settings) for piece in export.pieces.values()]
    if ahead:
        whole = (each.alone.trace if each.alone and each.alone.has_work else None for each in rest)
        checked = zip(rest, check_ahead(whole, settings), strict=True)
        rest = [Arrival(*each[:-1], found) for each, found in checked]
    return unread + rest, export.rejected


def _arrival(piece: wire.Piece, settings: Settings | None) -> Arrival:
    spans = piece.spans.values()
    has_entry = any(span.is_entry for span in spans)
    return Arrival(
        piece.trace_id,
        piece.service.name,
        piece.encoding,
        pack(piece.payload),
        (*piece.spans, *piece.logs),
        max([span.end for span in spans], default=0),
        has_entry,
        tuple(piece.evaluations),
        read_request(piece.trace_id, [piece], settings) if has_entry and settings else None,
    )
