"""Each judge's versions, and what is on record about each. Versions are never pooled."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Column, ColumnElement, Connection, Double, Table, select

from tidegauge.judges.calibration import Calibration
from tidegauge.judges.probes import Probe
from tidegauge.store.bulk import upsert_rows
from tidegauge.store.leases import job_states
from tidegauge.store.schema import Instant, Json, Key, metadata

REVISITS = "revisits"


class Version(NamedTuple):
    """The one that a service last started with is the judge's current version."""

    judge: str
    version: str
    app: str
    sample_rate: float
    card: dict[str, Any]
    started_at: datetime

    @property
    def key(self) -> dict[str, str]:
        return {"judge": self.judge, "version": self.version}


@dataclass(frozen=True)
class Record:
    """`source` is `revisits`, or the name of a file."""

    source: str
    at: datetime
    calibration: Calibration | None = None
    probes: list[Probe] | None = None


_RECORD = TypeAdapter(Record)

versions = Table(
    "judge_versions",
    metadata,
    Column("judge", Key, primary_key=True),
    Column("version", Key, primary_key=True),
    Column("app", Key, nullable=False),
    Column("sample_rate", Double, nullable=False),
    Column("card", Json, nullable=False),
    Column("started_at", Instant, nullable=False),
)
records = Table(
    "judge_records",
    metadata,
    Column("judge", Key, primary_key=True),
    Column("version", Key, primary_key=True),
    Column("kind", Key, primary_key=True),
    Column("source", Key, primary_key=True),
    Column("record", Json, nullable=False),
)
_LATEST_FIRST = versions.c.started_at.desc(), versions.c.version


def enrol(connection: Connection, version: Version) -> None:
    upsert_rows(connection, versions, [version])


def search(connection: Connection, **columns: str | None) -> list[Version]:
    """The current first. A column given as None is any."""
    wanted = {name: value for name, value in columns.items() if value is not None}
    query = select(versions).filter_by(**wanted).order_by(*_LATEST_FIRST)
    return [Version(*row) for row in connection.execute(query)]


def current(connection: Connection, app: str | None = None) -> list[Version]:
    latest = {each.judge: each for each in reversed(search(connection))}
    return [each for _, each in sorted(latest.items()) if app in (None, each.app)]


def current_of(judge: str | ColumnElement[str]) -> ColumnElement[str]:
    """The judge's current version, for use in a query."""
    latest = select(versions.c.version).where(versions.c.judge == judge)
    return latest.order_by(*_LATEST_FIRST).limit(1).scalar_subquery()


def keep(connection: Connection, judge: str, version: str, record: Record) -> None:
    """It replaces the one of the same kind from the same source."""
    key = judge, version, "probes" if record.probes else "calibration", record.source
    upsert_rows(connection, records, [(*key, _RECORD.dump_python(record, mode="json"))])


def on_record(connection: Connection, version: Version) -> list[Record]:
    """What commands have found, the latest first."""
    # An earlier release stored the record from revisits too, which is now read from the labels.
    kept = records.c.kind.in_(["calibration", "probes"]), records.c.source != REVISITS
    stored = connection.scalars(select(records.c.record).filter_by(**version.key).where(*kept))
    return sorted(map(_RECORD.validate_python, stored), key=lambda each: each.at, reverse=True)


def is_removed(connection: Connection, judge: str) -> bool:
    """Whether the service was last started without it. Each start enrols exactly its own jobs."""
    jobs = {job.name for job in job_states(connection)}
    return bool(jobs) and f"judge:{judge}" not in jobs
