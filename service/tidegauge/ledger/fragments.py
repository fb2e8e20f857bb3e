"""The table of what was sent. Fragments are added and deleted, and never changed."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Integer,
    LargeBinary,
    Select,
    Table,
    Text,
    func,
    select,
)

from tidegauge.ledger.rows import entries
from tidegauge.ledger.shelves import clear, of_entry
from tidegauge.store.bulk import chunks, insert_rows
from tidegauge.store.direct import Direct
from tidegauge.store.schema import Key, metadata
from tidegauge.traces.packing import Encoding, Fragment

fragments = Table(
    "fragments",
    metadata,
    Column("shelf", BigInteger, primary_key=True, server_default="0"),
    Column("trace_id", Key, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("encoding", Text, nullable=False),
    Column("packed", LargeBinary, nullable=False),
)
_SHELVED = entries.join(fragments, of_entry(fragments))
WITH_ENTRIES = select(*(fragments.c[name] for name in Fragment._fields)).select_from(_SHELVED)
_LAST_SHELF = Direct(select(func.max(fragments.c.shelf)))


def next_shelf(connection: Connection) -> int:
    """It does no harm if another replica takes the same."""
    return (_LAST_SHELF.scalar(connection) or 0) + 1


def append(connection: Connection, shelved: Iterable[tuple[int, Fragment]]) -> None:
    insert_rows(connection, fragments, sorted((shelf, *fragment) for shelf, fragment in shelved))


def load(connection: Connection, trace_ids: Sequence[str]) -> defaultdict[str, list[Fragment]]:
    """Each trace's fragments, in the order of their arrival."""
    found = defaultdict(list)
    for chunk in chunks(trace_ids):
        rows = connection.execute(WITH_ENTRIES.where(entries.c.id.in_(chunk)))
        for trace_id, number, encoding, packed in sorted(rows):
            found[trace_id].append(Fragment(trace_id, number, Encoding(encoding), packed))
    return found


def kept_among(connection: Connection, trace_ids: Collection[str] | Select[str]) -> set[str]:
    """Those whose content has neither been erased nor expired."""
    query = select(entries.c.id).select_from(_SHELVED).where(entries.c.id.in_(trace_ids))
    return set(connection.scalars(query))


def forget(connection: Connection, shelves: Mapping[str, int]) -> None:
    clear(connection, fragments, shelves)
