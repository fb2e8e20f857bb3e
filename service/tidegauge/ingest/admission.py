"""What is let in. Apps, segments and versions are limited, as each costs rows in every minute."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Column, Connection, Table, bindparam, delete, func, select

from tidegauge.clock import DAY, floor
from tidegauge.config.limits import Limits
from tidegauge.errors import InputError
from tidegauge.ledger.entry import Entry
from tidegauge.store.bulk import upsert_rows
from tidegauge.store.schema import Instant, Key, metadata
from tidegauge.traces.trace import Trace

_REMEMBERED = 14 * DAY

names = Table(
    "names",
    metadata,
    Column("pool", Key, primary_key=True),
    Column("name", Key, primary_key=True),
    Column("last_day", Instant, nullable=False),
)
_SIZE = select(func.count()).where(names.c.pool == bindparam("pool"))
_KNOWN = _SIZE.where(names.c.name == bindparam("name"))


class _Pool(NamedTuple):
    """The names that count toward one limit."""

    limit: str
    app: str | None = None

    @property
    def key(self) -> str:
        return f"{self.limit}:{self.app}" if self.app else self.limit


class Admission:
    """It remembers whom it let in today. Replicas may between them go a little over a limit."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._admitted: defaultdict[datetime, set[tuple[_Pool, str]]] = defaultdict(set)

    def refusals(
        self, connection: Connection, traces: Sequence[Trace | Entry], now: datetime
    ) -> dict[str, InputError]:
        """By trace id. The error's code is `too_many_` and the name of the limit."""
        today, full = floor(now, DAY), set[_Pool]()
        if today not in self._admitted:
            self._admitted.clear()
        whose = [(each.app, each.environment, each.segment, each.version) for each in traces]
        errors = {key: self._refusal(connection, *key, today, full) for key in dict.fromkeys(whose)}
        return {t.id: error for t, key in zip(traces, whose, strict=True) if (error := errors[key])}

    def _refusal(
        self,
        connection: Connection,
        app: str,
        environment: str,
        segment: str | None,
        version: str | None,
        today: datetime,
        full: set[_Pool],
    ) -> InputError | None:
        admitted = self._admitted[today]
        for pool, name in (
            (_Pool("apps"), f"{app}\n{environment}"),
            (_Pool("segments", app), segment),
            (_Pool("versions", app), version),
        ):
            if name and (pool, name) not in admitted:
                if error := self._admit(connection, pool, name, today, full):
                    return error
                admitted.add((pool, name))
        return None

    def _admit(
        self, connection: Connection, pool: _Pool, name: str, today: datetime, full: set[_Pool]
    ) -> InputError | None:
        what = pool.limit
        limit, place = getattr(self._limits, what), {"pool": pool.key, "name": name}
        if not connection.scalar(_KNOWN, place) and (
            pool in full or (connection.scalar(_SIZE, place) or 0) >= limit
        ):
            full.add(pool)
            detail = f"{what[:-1]}: there are already {limit} {what}, which is `limits.{what}`"
            return InputError(detail, f"too_many_{what}")
        upsert_rows(connection, names, [(pool.key, name, today)])
        return None


def forget_old(connection: Connection, now: datetime) -> None:
    connection.execute(delete(names).where(names.c.last_day < now - _REMEMBERED))
