"""The table of entries, and how an entry is written in its row."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

from msgspec.structs import astuple
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    Row,
    Table,
    Text,
    TextClause,
    text,
)

from tidegauge.ledger.entry import Entry, State
from tidegauge.ledger.measures import FAILURES, PATTERNS, TRAITS, Failure, Spelled
from tidegauge.store.schema import Instant, Json, Key, metadata
from tidegauge.traces.assessment import Basis, Finding
from tidegauge.traces.usage import Use
from tidegauge.vocabulary import Layer, Reason, Status

# Queries share these with the partial indexes: SQLite uses one only for the very same condition.
IN_A_SUITE = text("suite <> ''")
IS_AWAITED = text("state = 'awaited'")
HAS_FAILED = text("causes <> ''")
IS_DUE = text("due_at IS NOT NULL")


def _partial(name: str, *columns: str, where: TextClause) -> Index:
    return Index(name, *columns, sqlite_where=where, postgresql_where=where)


entries = Table(
    "traces",
    metadata,
    Column("id", Key, primary_key=True),
    Column("state", Key, nullable=False),
    Column("app", Key, nullable=False),
    Column("environment", Key, nullable=False),
    Column("time", Instant),
    Column("version", Key, nullable=False),
    Column("segment", Key, nullable=False),
    Column("user", Key, nullable=False),
    Column("session", Key, nullable=False),
    Column("suite", Key, nullable=False),
    Column("run", Key, nullable=False),
    Column("case", Key, nullable=False),
    Column("suite_size", BigInteger),
    Column("weight", Double, nullable=False),
    Column("latency_ms", Double),
    Column("input_tokens", BigInteger),
    Column("output_tokens", BigInteger),
    Column("code", Key, nullable=False),
    Column("basis", Text, nullable=False),
    Column("phrase", Json),
    Column("findings", Json),
    Column("causes", Key, nullable=False),
    Column("traits", Key, nullable=False),
    Column("satisfied", Boolean),
    Column("rated_at", Instant),
    Column("scores", Json),
    Column("spans", LargeBinary),
    Column("due_at", Instant),
    Column("repeat", Boolean),
    Column("cost", Double),
    Column("unpriced_calls", Integer),
    Column("uses", Json),
    Column("shelf", BigInteger, nullable=False, server_default="0"),  # It never changes.
    _partial("traces_due", "due_at", where=IS_DUE),
    Index("traces_by_time", "time"),
    Index("traces_by_app", "app", "time"),
    Index("traces_by_user", "user", "time"),
    Index("traces_by_session", "session", "time"),
    _partial("traces_by_suite", "app", "suite", "version", "run", where=IN_A_SUITE),
    _partial("traces_failed", "app", "environment", "time", where=HAS_FAILED),
    _partial("ratings_unmatched", "rated_at", where=IS_AWAITED),
)
_FIELDS = (*Entry.__struct_fields__, *Spelled._fields, "findings", "uses", "shelf")
_PLACES = {name: at for at, name in enumerate(_FIELDS)}
_COLUMNS: Callable[[Any], tuple[Any, ...]] = itemgetter(*[_PLACES[c.name] for c in entries.columns])
_UNCOUNTED = (None, None, None)  # The tokens and cost of most steps, which a row leaves out.


def row_of(entry: Entry, spelled: Spelled, shelf: int = 0) -> tuple[Any, ...]:
    """The values of the columns of `entries`, in order."""
    findings = entry.findings and [(f.layer, f.reason, f.evidence, f.step) for f in entry.findings]
    uses = entry.uses and [u[:5] if u[5:] == _UNCOUNTED else u for u in map(astuple, entry.uses)]
    return _COLUMNS((*astuple(entry), *spelled, findings, uses, shelf))


def entry_of(row: Row[Any]) -> Entry:
    stored = row._asdict()
    del stored["shelf"]
    spelled = Spelled(*map(stored.pop, Spelled._fields))
    stored |= {
        "state": State(row.state),
        "basis": Basis(row.basis),
        "pattern": PATTERNS.decode(spelled.code),
        "findings": findings_of(row.findings, spelled),
        "uses": tuple(Use(at, Layer(layer), *rest) for at, layer, *rest in row.uses or ()) or None,
        "traits": tuple(map(TRAITS.decode, spelled.trait_keys)),
    }
    return Entry(**stored)


def findings_of(stored: list[Any] | None, spelled: Spelled) -> tuple[Finding, ...] | None:
    failures = set(map(FAILURES.decode, spelled.failure_keys))
    return tuple(_finding(each, failures) for each in stored or ()) or None


def _finding(stored: list[Any] | dict[str, Any], failures: set[Failure]) -> Finding:
    """Earlier releases named the fields."""
    name, code, evidence, step = stored.values() if isinstance(stored, dict) else stored
    layer = Layer(name)
    # Of a later release's code, nothing else says whether it is a failure.
    reason = Reason.stored(code, Status.FAIL if (layer, code) in failures else Status.UNVERIFIED)
    return Finding(layer, reason, evidence, step)
