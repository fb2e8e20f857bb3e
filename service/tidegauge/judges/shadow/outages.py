"""The run of failed calls that a judge is in. It is shown, and no alert reads it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from pydantic import TypeAdapter
from sqlalchemy import Connection, delete, insert, select, update

from tidegauge.judges.shadow.versions import Version, records

_KEY = {"kind": "outage", "source": ""}
_IN_A_ROW = 3  # Fewer rejections or timeouts are more likely the fault of those requests.
_SHORTEST_QUOTE = 12


@dataclass(frozen=True)
class Outage:
    """`calls` have failed in a row. `cause` is the latest one's."""

    cause: str
    since: datetime
    last_at: datetime
    calls: int


@dataclass(frozen=True)
class _Run:
    outage: Outage
    is_certain: bool


_RUN = TypeAdapter(_Run)


def note(connection: Connection, of: Version, cause: str, now: datetime, *, is_down: bool) -> None:
    """A call failed: because the server `is_down`, or else perhaps because of this one request."""
    key = of.key | _KEY
    before = _run(connection, of, lock=True)
    since, calls = (before.outage.since, before.outage.calls + 1) if before else (now, 1)
    is_certain = is_down or calls >= _IN_A_ROW or bool(before and before.is_certain)
    run = _Run(Outage(cause, min(since, now), now, calls), is_certain)
    statement = update(records).filter_by(**key) if before else insert(records).values(key)
    connection.execute(statement.values(record=_RUN.dump_python(run, mode="json")))


def end(connection: Connection, of: Version) -> None:
    connection.execute(delete(records).filter_by(**of.key, **_KEY))


def current(connection: Connection, of: Version) -> Outage | None:
    run = _run(connection, of, lock=False)
    return run.outage if run and run.is_certain else None


def without_quotes(cause: str, private: Iterable[str]) -> str:
    """Servers repeat parts of what they refuse: of a key, or of a text that may yet be erased."""
    texts, hidden = list(private), set[int]()
    for start in range(len(cause) - _SHORTEST_QUOTE + 1):
        if any(cause[start : start + _SHORTEST_QUOTE] in text for text in texts):
            hidden.update(range(start, start + _SHORTEST_QUOTE))
    return "".join(
        each if at not in hidden else "" if at - 1 in hidden else "…"
        for at, each in enumerate(cause)
    )


def _run(connection: Connection, of: Version, *, lock: bool) -> _Run | None:
    query = select(records.c.record).filter_by(**of.key, **_KEY)
    stored = connection.scalar(query.with_for_update() if lock else query)
    return _RUN.validate_python(stored) if stored else None
