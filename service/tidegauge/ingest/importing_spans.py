"""Loading saved OTLP. A trace may be spread over the file, so those that wait settle at its end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import BinaryIO

from sqlalchemy import Connection

from tidegauge.clock import Clock
from tidegauge.config import Settings
from tidegauge.errors import InputError
from tidegauge.files.records import Record, read_records
from tidegauge.ingest.arrivals import Arrival, read_export
from tidegauge.ingest.assembler import Assembler
from tidegauge.ingest.importing import Imported, RejectedLine
from tidegauge.ledger.ledger import Ledger
from tidegauge.otlp import wire
from tidegauge.otlp.encodings import JSON
from tidegauge.otlp.saved import exports_in, has_metrics, is_saved_otlp
from tidegauge.store.database import Database
from tidegauge.traces.intake import storable

_BATCH = 200
_METRICS_SKIPPED = "the file's metrics were skipped: only spans and logs are read"


@dataclass(slots=True)
class ImportedSpans(Imported):
    """`accepted` and `duplicates` count spans and log records."""

    traces: int = 0


def holds_otlp(stream: BinaryIO) -> bool:
    """Judged by the first few objects, since a file that was rotated may start in mid-line."""
    objects = (each.value for each in read_records(stream) if isinstance(each.value, dict))
    found = any(map(is_saved_otlp, islice(objects, 10)))
    stream.seek(0)
    return found


def import_spans(
    database: Database, stream: BinaryIO, settings: Settings, clock: Clock
) -> ImportedSpans:
    while stream.read(2**20):  # So that a damaged gzip file leaves nothing stored.
        pass
    stream.seek(0)
    assembler, total, trace_ids = Assembler(settings, clock), ImportedSpans(), set[str]()
    pending = (
        (index, record.line, arrival)
        for index, record in enumerate(read_records(stream))
        for arrival in _arrivals(index, record, assembler, total)
    )
    while chunk := list(islice(pending, _BATCH)):
        results = database.transact(partial(assembler.record, arrivals=[a for *_, a in chunk]))
        for (index, line, arrival), result in zip(chunk, results, strict=True):
            if isinstance(result, InputError):
                total.rejected.append(RejectedLine(index, line, str(result)))
            else:
                total.accepted += result
                total.duplicates += arrival.size - result
                trace_ids.add(arrival.trace_id)
    unsettled = iter(sorted(trace_ids))
    while some := list(islice(unsettled, _BATCH)):
        database.transact(partial(_settle, assembler, some))
    total.traces = len(trace_ids)
    total.rejected.sort(key=lambda each: each.index)
    return total


def _arrivals(
    index: int, record: Record, assembler: Assembler, total: Imported
) -> Iterator[Arrival]:
    """What cannot be read is added to the total's rejections."""
    faults = []
    try:
        if record.error or not is_saved_otlp(record.value):
            raise InputError(record.error or "not OTLP, as the file's first items are")
        if has_metrics(record.value):
            total.warnings = [_METRICS_SKIPPED]
        for encoding, body in exports_in(storable(record.value)):
            found, unsound = read_export(
                body, JSON, encoding, assembler.clock(), assembler.settings
            )
            faults += [f"{wire.CAUSES[cause]} ({n} left out)" for (_, cause), n in unsound.items()]
            yield from found
    except InputError as error:
        faults.append(str(error))
    total.rejected += [RejectedLine(index, record.line, fault) for fault in faults]


def _settle(assembler: Assembler, trace_ids: Sequence[str], connection: Connection) -> None:
    ledger = Ledger(connection, trace_ids)
    assembler.reassess(ledger, [key for key in trace_ids if ledger.get(key).due_at])
    ledger.write()
