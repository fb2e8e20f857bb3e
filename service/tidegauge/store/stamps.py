"""Stamps, which say in one row whether many rows have changed.

A transaction that changes a subject's rows renews its stamp. So two snapshots with the same stamp
hold the same rows, whichever process wrote them. Stamps are random, and not counts, so that none
comes round again after a rollback or a restore.
"""

import secrets
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import BigInteger, Column, Connection, Table, bindparam, select

from tidegauge.store.bulk import upsert_rows
from tidegauge.store.gathered import Gathered
from tidegauge.store.schema import Key, metadata
from tidegauge.vocabulary import Word


class Topic(Word):
    TRAFFIC = "traffic"  # Live traces and their rollups. The name is the environment's.
    SUITE = "suite"  # A suite's cases, runs and traces. The name is the suite's.
    LABELS = "labels"  # Revisits, their labels, and what judges said of the traces drawn.


class Subject(NamedTuple):
    topic: Topic
    app: str
    name: str = ""


stamps = Table(
    "stamps",
    metadata,
    *(Column(name, Key, primary_key=True) for name in Subject._fields),
    Column("stamp", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)
_ONE = select(stamps.c.stamp).where(*(stamps.c[n] == bindparam(n) for n in Subject._fields))
_ALL = Gathered(select(stamps))


def renew(connection: Connection, subjects: Iterable[Subject]) -> None:
    upsert_rows(connection, stamps, [(*each, secrets.randbits(63)) for each in set(subjects)])


def stamp_of(connection: Connection, subject: Subject) -> int | None:
    """None if it has not changed since before there were stamps."""
    stamp: int | None = connection.scalar(_ONE, subject._asdict())
    return stamp


def all_stamps(connection: Connection) -> dict[Subject, int]:
    return {Subject(topic, app, name): stamp for topic, app, name, stamp in _ALL.rows(connection)}
