"""What was sent, kept whole and compressed, so that a trace can be assessed again."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import zstandard
from sqlalchemy import Column, Connection, Integer, LargeBinary, Table, Text, select

from tidegauge.store.bulk import chunks, insert_rows
from tidegauge.store.schema import Key, metadata
from tidegauge.vocabulary import Word


class Encoding(Word):
    NATIVE = "native"
    SPANS = "spans"  # An OTLP export request, in protobuf.
    LOGS = "logs"


class Fragment(NamedTuple):
    trace_id: str
    number: int
    encoding: Encoding
    packed: bytes

    def unpack(self) -> bytes:
        return zstandard.decompress(self.packed)


fragments = Table(
    "fragments",
    metadata,
    Column("trace_id", Key, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("encoding", Text, nullable=False),
    Column("packed", LargeBinary, nullable=False),
)


class _Packer(threading.local):
    """A compressor is costly to make and cannot be shared, so each thread keeps one."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=1).compress


_packer = _Packer()


def pack(payload: bytes) -> bytes:
    return _packer.compress(payload)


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
