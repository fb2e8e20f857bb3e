"""Telling a user's repeats of an input from new requests, so that retries raise no alarm."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import BigInteger, Column, Connection, Integer, Table, delete

from tidegauge.clock import DAY, EPOCH, MINUTE
from tidegauge.ingest.checking import ASKED_BYTES, Checked
from tidegauge.store.bulk import insert_new_keys
from tidegauge.store.schema import metadata

_QUARTER = 15 * MINUTE

# A key is a quarter of an hour, then a digest of who asked what: new keys lie close together.
asked = Table(
    "asked",
    metadata,
    Column(
        "key", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False
    ),
)


def find_repeats(connection: Connection, traces: Sequence[Checked]) -> dict[str, bool]:
    """By id, for traces with a digest of who asked what: whether their quarter has seen it."""
    keys = {
        each.entry.id: _first_key(each.entry.time) | each.asked
        for each in traces
        if each.asked is not None and each.entry.time
    }
    new = insert_new_keys(connection, asked, keys.values())
    repeats = {}
    for trace_id, key in keys.items():
        repeats[trace_id] = key not in new
        new.discard(key)
    return repeats


def forget_old(connection: Connection, now: datetime) -> None:
    connection.execute(delete(asked).where(asked.c["key"] < _first_key(now - DAY)))


def _first_key(time: datetime) -> int:
    return (time - EPOCH) // _QUARTER << 8 * ASKED_BYTES
