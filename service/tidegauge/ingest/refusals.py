"""Posts that were turned away unread. Anyone can send one, so little is kept, and seldom."""

import re
import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import BigInteger, Column, Connection, Integer, Table, delete, func, select

from tidegauge.clock import DAY, HOUR, Clock, floor
from tidegauge.errors import UnavailableError
from tidegauge.ingest.rejections import KEPT, SHOWN
from tidegauge.store.bulk import upsert_rows
from tidegauge.store.schema import Instant, Key, metadata
from tidegauge.store.writer import Writer
from tidegauge.vocabulary import Word

OTHER = "…"
KIND_LIMIT = 20  # Of paths and senders, for one fault in one hour. Further ones share a row.
_WRITTEN_AFTER = 2.0  # Seconds.
# A path or a header may hold a key or a name, so only words of these two lists are kept.
_PATH_WORD = re.compile(
    r"|v\d(alpha|beta)?\d?|(trace|span|log|metric|score|event|run|profile)s?|api|public|private"
    r"|otel|otlp|opentelemetry|collector|telemetry|ingest|ingestion|feedback|export|batch|multipart"
    r"|http|grpc|tidegauge|zipkin|media"
    r"|opentelemetry\.proto\.collector\.(trace|logs|metrics)\.v1\.(Trace|Logs|Metrics)Service",
    re.ASCII | re.IGNORECASE,
)
_SENDER = re.compile(
    r"(OTel[- ]OTLP[- ]Exporter[- ](Python|JavaScript|Java|Go|Dotnet|Ruby|Rust|PHP)"
    r"|OpenTelemetry Collector( Contrib)?|otelcol(-contrib)?|Alloy|langfuse(-python)?|langsmith-py"
    r"|tidegauge|curl|python-(requests|httpx|urllib3?)|node|axios|okhttp|Go-http-client|Mozilla)"
    r"\b(/v?\d{1,3}(\.\d{1,3}){0,2}\b)?",
    re.ASCII | re.IGNORECASE,
)

refusals = Table(
    "refusals",
    metadata,
    Column("hour", Instant, primary_key=True),
    Column("code", Key, primary_key=True),
    Column("status", Integer, primary_key=True, autoincrement=False),
    Column("path", Key, primary_key=True),
    Column("sender", Key, primary_key=True),
    Column("posts", BigInteger, nullable=False),
    Column("last_at", Instant, nullable=False),
)
_ADD = "posts = refusals.posts + excluded.posts, last_at = excluded.last_at"


class Fault(Word):
    NO_KEY = "no_key"
    UNKNOWN_KEY = "unknown_key"
    WRONG_SCOPE = "wrong_scope"
    FOREIGN_SOURCE = "foreign_source"
    WRONG_PATH = "wrong_path"
    WRONG_TYPE = "wrong_type"
    GRPC = "grpc"

    @classmethod
    def of_key(cls, status: int, was_sent: bool) -> "Fault":
        if status == 403:
            return cls.WRONG_SCOPE
        return cls.UNKNOWN_KEY if was_sent else cls.NO_KEY


class Refusal(NamedTuple):
    code: str
    status: int
    path: str
    sender: str

    @classmethod
    def of(cls, fault: Fault, status: int, path: str, user_agent: str) -> "Refusal":
        words = [word if _PATH_WORD.fullmatch(word) else OTHER for word in path.split("/", 8)]
        known = _SENDER.search(user_agent[:200])
        return cls(fault.value, status, "/".join(words), known[0] if known else "")

    def among(self, known: set["Refusal"]) -> "Refusal":
        """Itself, if `known` has it or has room for it. Otherwise its fault's catch-all."""
        if len(known) < KIND_LIMIT:
            known.add(self)
        return self if self in known else self._replace(path=OTHER, sender="")


class Tally(NamedTuple):
    refusal: Refusal
    posts: int
    last_at: datetime


class RefusalCounter:
    """Counts in memory, so that a flood costs one small write every two seconds."""

    def __init__(self, writer: Writer, clock: Clock) -> None:
        self._writer, self._clock, self._lock = writer, clock, threading.Lock()
        self._tallies: dict[Refusal, Tally] = {}
        self._known = defaultdict[str, set[Refusal]](set)
        self._timer: threading.Timer | None = None

    def count(self, refusal: Refusal) -> None:
        with self._lock:
            refusal = refusal.among(self._known[refusal.code])
            before = self._tallies.get(refusal)
            posts = before.posts + 1 if before else 1
            self._tallies[refusal] = Tally(refusal, posts, self._clock())
            if self._timer is None:
                self._timer = threading.Timer(_WRITTEN_AFTER, self.write)
                self._timer.daemon = True
                self._timer.start()

    def write(self) -> None:
        """Returns once what was counted is stored."""
        with self._lock:
            tallies, self._tallies = list(self._tallies.values()), {}
            self._known.clear()
            if self._timer:
                self._timer.cancel()
            self._timer = None
        with suppress(UnavailableError):  # The senders were told the cause in any case.
            self._writer.submit(record_refusals, tallies).result()


def record_refusals(connection: Connection, found: Sequence[Tally]) -> list[None]:
    c, hours = refusals.c, {floor(each.last_at, HOUR) for each in found}
    known = defaultdict[tuple[datetime, str], set[Refusal]](set)
    stored = select(c.hour, c.code, c.status, c.path, c.sender).where(c.hour.in_(hours))
    for row in connection.execute(stored):
        known[row.hour, row.code].add(Refusal(*row[1:]))
    posts, last_at = Counter[tuple[object, ...]](), {}
    for each in found:
        hour = floor(each.last_at, HOUR)
        key: tuple[object, ...] = hour, *each.refusal.among(known[hour, each.refusal.code])
        posts[key] += each.posts
        last_at[key] = each.last_at
    upsert_rows(connection, refusals, [(*key, n, last_at[key]) for key, n in posts.items()], _ADD)
    return [None] * len(found)


def recent(connection: Connection, now: datetime) -> list[Tally]:
    """The last day's, the latest first. A flood of one fault hides no other."""
    c = refusals.c
    kind, last_at = (c.code, c.status, c.path, c.sender), func.max(c.last_at)
    query = select(*kind, func.sum(c.posts), last_at).where(c.hour >= now - DAY - HOUR)
    query = query.where(c.code.in_(list(Fault)))  # A later release may know more.
    tallies, shown = [], Counter[str]()
    for row in connection.execute(query.group_by(*kind).order_by(last_at.desc(), *kind)):
        shown[row.code] += 1
        if shown[row.code] <= SHOWN:
            tallies.append(Tally(Refusal(*row[:4]), int(row[4]), row[5]))
    return tallies


def forget_old(connection: Connection, now: datetime) -> None:
    connection.execute(delete(refusals).where(refusals.c.hour < now - KEPT))
