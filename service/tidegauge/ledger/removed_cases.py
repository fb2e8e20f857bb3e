"""The places of a suite's traces that were erased or have expired.

Without them, removing a run's failing trace would turn its gate to pass. A place says which run it
was in and how the checks came out, and names its case only by a digest.
"""

import hashlib
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, exists, select

from tidegauge.ledger.entry import Entry, State
from tidegauge.ledger.rows import IN_A_SUITE, entries, entry_of, row_of
from tidegauge.ledger.stamping import delete_entries
from tidegauge.store.bulk import insert_rows
from tidegauge.traces.trace import new_id

_RUN = ("app", "environment", "suite", "version", "run")


def case_digest(case: str) -> str:
    return hashlib.blake2b(case.encode(), digest_size=8).hexdigest()


def keep_places(connection: Connection, trace_ids: Sequence[str]) -> None:
    """Call it before the traces' entries are deleted."""
    c = entries.c
    query = select(entries).where(c.id.in_(trace_ids), c.state == State.ASSESSED, IN_A_SUITE)
    places = [
        Entry(
            new_id(),
            State.REMOVED,
            case=case_digest(entry.case),
            **{name: getattr(entry, name) for name in (*_RUN, "time", "suite_size", "pattern")},
        )
        for entry in map(entry_of, connection.execute(query).all())
    ]
    insert_rows(connection, entries, [row_of(place, place.spelled()) for place in places])


def forget_places(connection: Connection, before: datetime) -> None:
    """Those of the runs of which nothing is left."""
    c, other = entries.c, entries.alias("other")
    same_run = (other.c[name] == c[name] for name in _RUN)
    has_traces = exists().where(*same_run, other.c.suite != "", other.c.state == State.ASSESSED)
    delete_entries(connection, c.state == State.REMOVED, c.time < before, ~has_traces)
