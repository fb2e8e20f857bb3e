"""When each job is due, and who holds it. In the database, so restarts and replicas agree."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Column, Connection, Table, Text, delete, insert, select, update

from tidegauge.clock import EPOCH, SECOND
from tidegauge.store.schema import Instant, Key, metadata

LEASE = 10 * SECOND

jobs = Table(
    "jobs",
    metadata,
    Column("name", Key, primary_key=True),
    Column("due_at", Instant, nullable=False),
    Column("leased_until", Instant, nullable=False),
    Column("holder", Text),
    Column("succeeded_at", Instant),
)


class JobState(NamedTuple):
    name: str
    due_at: datetime
    leased_until: datetime
    holder: str | None
    succeeded_at: datetime | None

    def is_ready(self, now: datetime) -> bool:
        return self.due_at <= now and self.leased_until <= now

    def overdue(self, now: datetime) -> timedelta:
        return max(now - self.due_at, timedelta())


def job_states(connection: Connection) -> list[JobState]:
    return [JobState(*row) for row in connection.execute(select(jobs))]


def enrol(connection: Connection, names: Collection[str], now: datetime) -> None:
    """Make these the known jobs. A new one is due at once."""
    connection.execute(delete(jobs).where(jobs.c.name.not_in(names)))
    for name in sorted(set(names) - {job.name for job in job_states(connection)}):
        connection.execute(insert(jobs).values(name=name, due_at=now, leased_until=EPOCH))


def claim(connection: Connection, name: str, holder: str, now: datetime) -> bool:
    """Take a job that is due and free. Of several replicas that try, exactly one succeeds."""
    ready = jobs.c.name == name, jobs.c.due_at <= now, jobs.c.leased_until <= now
    taking = update(jobs).where(*ready).values(holder=holder, leased_until=now + LEASE)
    return connection.execute(taking).rowcount == 1


def renew(connection: Connection, holder: str, names: Collection[str], now: datetime) -> None:
    held = update(jobs).where(jobs.c.holder == holder, jobs.c.name.in_(names))
    connection.execute(held.values(leased_until=now + LEASE))


def finish(connection: Connection, name: str, holder: str, now: datetime, due_at: datetime) -> None:
    """A job that fails is never finished: its lease runs out, and it is tried again."""
    held = update(jobs).where(jobs.c.name == name, jobs.c.holder == holder)
    connection.execute(
        held.values(holder=None, leased_until=EPOCH, succeeded_at=now, due_at=due_at)
    )
