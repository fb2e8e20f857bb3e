"""Telling a user's repeats of an input from new requests, so that retries raise no alarm."""

import hashlib
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import BigInteger, Column, Connection, Integer, Table, delete

from tidegauge.clock import DAY, EPOCH, MINUTE
from tidegauge.store.bulk import insert_new_keys
from tidegauge.store.schema import metadata
from tidegauge.traces.trace import Trace

_QUARTER = 15 * MINUTE
_DIGEST_BYTES = 5

# A key is a quarter of an hour, then a digest of who asked what: new keys lie close together.
asked = Table(
    "asked",
    metadata,
    Column(
        "key", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False
    ),
)


def find_repeats(connection: Connection, traces: Sequence[Trace]) -> dict[str, bool]:
    """By id, for traces with a user and an input: whether their quarter has seen the same."""
    keys = {each.id: _key(each) for each in traces if each.user and each.input and not each.suite}
    new = insert_new_keys(connection, asked, keys.values())
    repeats = {}
    for trace_id, key in keys.items():
        repeats[trace_id] = key not in new
        new.discard(key)
    return repeats


def forget_old(connection: Connection, now: datetime) -> None:
    connection.execute(delete(asked).where(asked.c["key"] < _first_key(now - DAY)))


def _key(trace: Trace) -> int:
    said = f"{trace.app}\n{trace.environment}\n{trace.user}\n{trace.input}".encode()
    digest = hashlib.blake2b(said, digest_size=_DIGEST_BYTES).digest()
    return _first_key(trace.time) | int.from_bytes(digest)


def _first_key(time: datetime) -> int:
    return (time - EPOCH) // _QUARTER << 8 * _DIGEST_BYTES
