"""Loading a file straight into the database, a batch at a time, however large it is."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, BinaryIO, TypeVar

from sqlalchemy import Connection, select

from tidegauge.clock import Clock
from tidegauge.config import Settings
from tidegauge.errors import InputError
from tidegauge.feedback.model import Feedback
from tidegauge.feedback.record import Received, record_feedback
from tidegauge.feedback.scales import bare_number, on_scale, unknown_scale
from tidegauge.files.records import Record, read_records
from tidegauge.files.table import read_table
from tidegauge.files.times import date_orders, settled
from tidegauge.ingest.recorder import NativeRecorder
from tidegauge.ledger.entry import State
from tidegauge.ledger.rows import entries
from tidegauge.store.database import Database
from tidegauge.store.writer import Recorder
from tidegauge.traces.intake import Batch, Stored
from tidegauge.traces.masking import Masker

Item = TypeVar("Item")

_BATCH = 500
_REQUIRED_COLUMNS = ("trace_id", "value")
_DATE_FIELDS = ("time", "as_of", "valid_from", "valid_to")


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


@dataclass(slots=True)
class ImportedFeedback(Imported):
    unmatched: int = 0  # Ratings that are stored, but whose trace is not.


def import_traces(
    database: Database, stream: BinaryIO, settings: Settings, clock: Clock
) -> Imported:
    recorder = NativeRecorder(settings, clock)
    records = _dated_one_way(stream, read_records)
    return _load(database, records, recorder.read, recorder.record, Imported())


def import_feedback(
    database: Database,
    stream: BinaryIO,
    settings: Settings,
    clock: Clock,
    scale: tuple[float, float] | None = None,
) -> ImportedFeedback:
    """`scale` is that of the numbers which have none."""
    scores = settings.scores
    read = partial(Received.read, masker=Masker(settings.mask), now=clock(), scores=scores)
    if not scale and (stray := unknown_scale(_feedback_in(stream), scores)):
        raise InputError(
            f"line {stray.line}: the value {bare_number(stray, scores)} has no scale, so"
            " nothing was stored: give the file's, such as --scale 1-5",
            "unknown_scale",
        )
    dated = _dated_one_way(stream, _feedback_in)
    records = (on_scale(each, scale, scores) if scale else each for each in dated)
    total = ImportedFeedback()

    def count_unmatched(items: Sequence[Received]) -> None:
        with database.read() as connection:
            total.unmatched += _unmatched(connection, items)

    _load(database, records, read, record_feedback, total, count_unmatched)
    return total


def _dated_one_way(
    stream: BinaryIO, read: Callable[[BinaryIO], Iterator[Record]]
) -> Iterator[Record]:
    """Reads the file through first, so that one which is refused leaves nothing stored."""
    orders = date_orders(
        (record.line, fields[name]) for record in read(stream) for fields, name in _dates(record)
    )
    stream.seek(0)
    for record in read(stream):
        for fields, name in _dates(record):
            fields[name] = settled(fields[name], orders)
        yield record


def _dates(record: Record) -> Iterator[tuple[dict[str, Any], str]]:
    """Where an item has dates: in its own fields, and in those of its steps' documents."""
    pending = [] if record.error else [record.value]
    while pending:
        if isinstance(part := pending.pop(), list):
            pending += part
        elif isinstance(part, dict):
            pending += part.get("steps"), part.get("documents")
            for name, value in part.items():
                if isinstance(value, str) and name.strip().lower() in _DATE_FIELDS:
                    yield part, name


def _unmatched(connection: Connection, items: Sequence[Received]) -> int:
    c, ids = entries.c, [each.feedback.trace_id for each in items]
    traces = select(c.id).where(c.id.in_(ids), c.state.in_([State.ASSESSED, State.OPEN]))
    known = set(connection.scalars(traces))
    return sum(each not in known for each in ids)


def _feedback_in(stream: BinaryIO) -> Iterator[Record]:
    stream.seek(0)
    is_json = stream.read(4096).lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in (b"{", b"[")
    stream.seek(0)
    return read_records(stream) if is_json else _feedback_rows(stream)


def _feedback_rows(stream: BinaryIO) -> Iterator[Record]:
    optional = [name for name in Feedback.model_fields if name not in _REQUIRED_COLUMNS]
    for row in read_table(stream, _REQUIRED_COLUMNS, optional):
        yield Record(row.line, dict(row.cells), row.error)


def _load(
    database: Database,
    records: Iterable[Record],
    read: Callable[[object, Callable[[str], None]], Item],
    record: Recorder[Item, Stored | InputError],
    total: Imported,
    on_stored: Callable[[Sequence[Item]], None] = lambda _: None,
) -> Imported:
    seen, pending = 0, iter(records)
    while chunk := list(islice(pending, _BATCH)):
        batch = Batch(chunk, read)
        intake = batch.finish(database.transact(lambda db: record(db, batch.items)))  # noqa: B023
        on_stored(batch.items)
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
