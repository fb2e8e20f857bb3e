"""The first receipt of each idempotency key, so that a second one shows across traces."""

import hashlib
from collections.abc import Iterable

from sqlalchemy import Column, Connection, Table, Text, select

from tidegauge.attribution.evidence import Receipt
from tidegauge.attribution.tool import receipts_in
from tidegauge.store.bulk import chunks, insert_rows
from tidegauge.store.schema import Key, metadata
from tidegauge.traces.trace import Trace

receipts = Table(
    "receipts",
    metadata,
    Column("key", Key, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("trace_id", Key, nullable=False),
)


def register(connection: Connection, traces: Iterable[Trace]) -> dict[str, dict[str, Receipt]]:
    """Store the keys that are new. Returns, by trace and key, the receipts that came first."""
    claims = [
        (trace.id, key, _scoped(trace, key), digest)
        for trace in sorted(traces, key=lambda trace: trace.time)
        for _, key, digest in receipts_in(trace.steps)
    ]
    first: dict[str, Receipt] = {}
    for chunk in chunks([scoped for _, _, scoped, _ in claims]):
        rows = connection.execute(select(receipts).where(receipts.c["key"].in_(chunk)))
        first |= {scoped: Receipt(digest, trace_id) for scoped, digest, trace_id in rows}
    new = []
    found: dict[str, dict[str, Receipt]] = {}
    for trace_id, key, scoped, digest in claims:
        if scoped not in first:
            first[scoped] = Receipt(digest, trace_id)
            new.append((scoped, digest, trace_id))
        found.setdefault(trace_id, {})[key] = first[scoped]
    insert_rows(connection, receipts, sorted(new))
    return found


def _scoped(trace: Trace, key: str) -> str:
    """Each run of a suite starts afresh, so it may use its keys again."""
    run = (trace.suite, trace.version, trace.run) if trace.suite else ()
    scope = repr((trace.app, trace.environment, *run, key))
    return hashlib.blake2b(scope.encode(), digest_size=16).hexdigest()
