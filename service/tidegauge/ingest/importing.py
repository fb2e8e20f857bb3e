"""Loading a file straight into the database, a batch at a time, however large it is."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import BinaryIO, TypeVar

from tidegauge.clock import Clock
from tidegauge.config import Settings
from tidegauge.errors import InputError
from tidegauge.feedback.model import Feedback
from tidegauge.feedback.record import Received, record_feedback
from tidegauge.files.records import Record, read_records
from tidegauge.files.table import read_table
from tidegauge.ingest.recorder import NativeRecorder
from tidegauge.store.database import Database
from tidegauge.store.writer import Recorder
from tidegauge.traces.intake import Batch, Stored
from tidegauge.traces.masking import Masker

Item = TypeVar("Item")

_BATCH = 500
_REQUIRED_COLUMNS = ("trace_id", "value")


@dataclass(frozen=True, slots=True)
class RejectedLine:
    index: int
    line: int
    error: str


@dataclass(slots=True)
class Imported:
    accepted: int = 0
    duplicates: int = 0
    rejected: list[RejectedLine] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def import_traces(
    database: Database, stream: BinaryIO, settings: Settings, clock: Clock
) -> Imported:
    recorder = NativeRecorder(settings, clock)
    return _load(database, read_records(stream), recorder.read, recorder.record)


def import_feedback(
    database: Database, stream: BinaryIO, settings: Settings, clock: Clock
) -> Imported:
    read = partial(Received.read, masker=Masker(settings.mask), now=clock())
    buffered = io.BufferedReader(stream)  # type: ignore[type-var]
    is_json = buffered.peek(1024).lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in (b"{", b"[")
    records = read_records(buffered) if is_json else _feedback_rows(buffered)
    return _load(database, records, read, record_feedback)


def _feedback_rows(stream: BinaryIO) -> Iterator[Record]:
    optional = [name for name in Feedback.model_fields if name not in _REQUIRED_COLUMNS]
    for row in read_table(stream, _REQUIRED_COLUMNS, optional):
        yield Record(row.line, dict(row.cells), row.error)


def _load(
    database: Database,
    records: Iterable[Record],
    read: Callable[[object, Callable[[str], None]], Item],
    record: Recorder[Item, Stored | InputError],
) -> Imported:
    total, seen, pending = Imported(), 0, iter(records)
    while chunk := list(islice(pending, _BATCH)):
        batch = Batch(chunk, read)
        intake = batch.finish(database.transact(lambda db: record(db, batch.items)))  # noqa: B023
        total.accepted += intake.accepted
        total.duplicates += intake.duplicates
        total.rejected += [
            RejectedLine(seen + each.index, chunk[each.index].line, each.error)
            for each in intake.rejected
        ]
        total.warnings = list(dict.fromkeys(total.warnings + intake.warnings))[:20]
        seen += len(chunk)
    if not seen:
        raise InputError("the file holds no items", "empty_file")
    return total
