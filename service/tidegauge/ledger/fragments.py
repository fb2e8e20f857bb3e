"""The table of what was sent. Fragments are added and deleted, and never changed."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Column, Connection, Integer, LargeBinary, Table, Text, select

from tidegauge.store.bulk import chunks, insert_rows
from tidegauge.store.schema import Key, metadata
from tidegauge.traces.packing import Encoding, Fragment

fragments = Table(
    "fragments",
    metadata,
    Column("trace_id", Key, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("encoding", Text, nullable=False),
    Column("packed", LargeBinary, nullable=False),
)


def append(connection: Connection, new: Sequence[Fragment]) -> None:
    insert_rows(connection, fragments, new)


def load(connection: Connection, trace_ids: Sequence[str]) -> defaultdict[str, list[Fragment]]:
    """Each trace's fragments, in the order of their arrival."""
    found = defaultdict(list)
    for chunk in chunks(trace_ids):
        query = select(fragments).where(fragments.c.trace_id.in_(chunk))
        for trace_id, number, encoding, packed in connection.execute(
            query.order_by(fragments.c.trace_id, fragments.c.number)
        ):
            found[trace_id].append(Fragment(trace_id, number, Encoding(encoding), packed))
    return found
