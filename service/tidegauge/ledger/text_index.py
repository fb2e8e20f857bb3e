"""The words of each trace, in the database's own text index, and the traces that wait for it.

SQLite has an FTS5 table over `words`, and PostgreSQL a GIN index; a migration makes both. Neither
keeps positions, which would double its size.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Index,
    Integer,
    LargeBinary,
    Table,
    delete,
    func,
    select,
)

from tidegauge.ledger import fts
from tidegauge.ledger.shelves import clear, shelves_of
from tidegauge.store.bulk import insert_rows, upsert_rows
from tidegauge.store.direct import Direct
from tidegauge.store.schema import Instant, Key, metadata
from tidegauge.traces.words import spaced_words

BYTE_LIMIT = 900_000  # Of one trace. PostgreSQL indexes at most 1 MiB of words.
_SHORT, _QUICK_TO_SCAN = 16_000, 4_000  # Characters.
_APART = "\x1e"  # Between the texts of a trace, as they wait.

words = Table(
    "words",
    metadata,
    Column(
        "number",
        BigInteger().with_variant(Integer, "sqlite"),
        primary_key=True,
        autoincrement=False,
    ),
    Column("trace_id", Key, nullable=False),
    Column("words", Key, nullable=False),
    Column("shelf", BigInteger, nullable=False, server_default="0"),
    Index("words_by_shelf", "shelf", "trace_id", unique=True),
)
unindexed = Table(
    "unindexed",
    metadata,
    Column("trace_id", Key, primary_key=True),
    Column("queued_at", Instant, nullable=False, index=True),
    Column("revision", Integer, nullable=False),
    Column("said", LargeBinary),
)
_LAST_NUMBER = Direct(select(func.max(words.c.number)))


class Waiting(NamedTuple):
    """With no `said`, the trace has to be read again."""

    trace_id: str
    revision: int
    said: list[str] | None


def is_declared(name: str | None, *_context: object) -> bool:
    """For Alembic's comparisons: the text index is the one thing that `metadata` lacks."""
    return not (name and name.startswith("words_index"))


def queue(connection: Connection, said: Mapping[str, Sequence[str] | None], now: datetime) -> None:
    """None stands for a trace whose comments have changed, and nothing else."""
    rows = [
        (
            key,
            now,
            0,
            texts if texts is None else _APART.join(texts).encode(errors="replace")[:BYTE_LIMIT],
        )
        for key, texts in said.items()
    ]
    merge = "revision = unindexed.revision + 1, said = coalesce(excluded.said, unindexed.said)"
    upsert_rows(connection, unindexed, rows, merge)


def count_waiting(connection: Connection) -> int:
    return connection.scalar(select(func.count()).select_from(unindexed)) or 0


def next_waiting(connection: Connection, limit: int) -> list[Waiting]:
    """The newest first, so that live traffic never waits for old traces."""
    c = unindexed.c
    query = select(c.trace_id, c.revision, c.said).order_by(c.queued_at.desc()).limit(limit)
    return [
        Waiting(key, revision, said if said is None else said.decode(errors="ignore").split(_APART))
        for key, revision, said in connection.execute(query).all()
    ]


def spelled(texts: Sequence[str]) -> str:
    """The texts as `words` holds them. A bar keeps a phrase from running on into the next."""
    joined = " | ".join(filter(None, map(spaced_words, texts)))
    return joined.encode()[:BYTE_LIMIT].decode(errors="ignore").strip()


def store(connection: Connection, done: Mapping[str, tuple[int, str]]) -> None:
    """Take each trace's revision off the queue, and index its words.

    They were read before this transaction, so a trace that has since changed or gone is left out.
    """
    c, taken = unindexed.c, list[str]()
    for revision in {revision for revision, _ in done.values()}:
        ids = [key for key, (own, _) in done.items() if own == revision]
        query = delete(unindexed).where(c.trace_id.in_(ids), c.revision == revision)
        taken += connection.scalars(query.returning(c.trace_id)).all()
    clear(connection, words, shelves := shelves_of(connection, taken))
    _insert(connection, [(key, done[key][1], shelf) for key, shelf in shelves.items()])


def add(
    connection: Connection,
    said: Mapping[str, Sequence[str]],
    shelf_of: Callable[[str], int],
    now: datetime,
) -> None:
    """For traces that have neither words nor comments yet.

    SQLite has one writer, so a queue would only make more work for it. A long text still waits,
    to be split into words outside any transaction.
    """
    is_sqlite = connection.dialect.name == "sqlite"
    short = {key for key, texts in said.items() if is_sqlite and sum(map(len, texts)) <= _SHORT}
    _insert(connection, [(key, spelled(said[key]), shelf_of(key)) for key in sorted(short)])
    queue(connection, {key: texts for key, texts in said.items() if key not in short}, now)


def _insert(connection: Connection, rows: Sequence[tuple[str, str, int]]) -> None:
    """Each row is a trace's id, its words and its shelf."""
    if worded := [each for each in rows if each[1]]:
        last = _LAST_NUMBER.scalar(connection) or 0
        insert_rows(connection, words, [(n, *each) for n, each in enumerate(worded, last + 1)])
        is_long = max([len(each[1]) for each in worded]) > _QUICK_TO_SCAN
        if is_long or fts.is_far_behind(connection, last + len(worded)):
            fts.catch_up(connection)


def forget(connection: Connection, shelves: Mapping[str, int]) -> None:
    """The queue first, so that it waits for a `store` under way."""
    connection.execute(delete(unindexed).where(unindexed.c.trace_id.in_(shelves)))
    clear(connection, words, shelves)


def take_back(connection: Connection, trace_ids: Collection[str], now: datetime) -> None:
    """Some of their words must go at once. The rest are indexed again."""
    queue(connection, dict.fromkeys(trace_ids), now)
    clear(connection, words, shelves_of(connection, trace_ids))
