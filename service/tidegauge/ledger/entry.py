"""The narrow row that each trace has: what is filtered on, and all that it adds to the rollups."""

from collections.abc import Callable
from datetime import datetime
from operator import itemgetter
from typing import Any, NamedTuple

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

from tidegauge.ledger.measures import (
    FAILURES,
    PATTERNS,
    TRAITS,
    About,
    Failure,
    Spelled,
    Trait,
    spell_failures,
    spell_traits,
)
from tidegauge.store.schema import Instant, Json, Key, metadata
from tidegauge.traces.assessment import Basis, Finding, Pattern
from tidegauge.traces.usage import Use
from tidegauge.vocabulary import Layer, Reason, Status, Word

_UNCOUNTED = (None, None, None)  # The tokens and cost of most steps, which a row leaves out.


class State(Word):
    AWAITED = "awaited"  # Only feedback has arrived.
    OPEN = "open"  # Spans have, but not the root.
    IGNORED = "ignored"  # Spans that are no request, such as a health check's.
    ASSESSED = "assessed"
    REMOVED = "removed"  # The place of a suite's trace that was erased, or that expired.


class Entry(NamedTuple):
    """A name that was not given is ""."""

    id: str
    state: State = State.AWAITED
    app: str = ""
    environment: str = ""
    time: datetime | None = None
    version: str = ""
    segment: str = ""
    user: str = ""
    session: str = ""
    suite: str = ""
    run: str = ""
    case: str = ""
    suite_size: int | None = None
    weight: float = 1.0
    latency_ms: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    pattern: Pattern = Pattern()
    basis: Basis = Basis.NO_CONTENT
    phrase: str | None = None
    findings: tuple[Finding, ...] | None = None
    traits: tuple[Trait, ...] = ()
    satisfied: bool | None = None
    rated_at: datetime | None = None
    scores: dict[str, bool] | None = None  # Models' verdicts that were sent to us, by name.
    spans: bytes | None = None  # The ids of the spans and log records seen; None if native.
    due_at: datetime | None = None  # When to assess it, if no root has come by then.
    repeat: bool | None = None  # Whether its user had just asked the same; None if unknown.
    cost: float | None = None  # Of those of its calls that have a price.
    unpriced_calls: int | None = None
    uses: tuple[Use, ...] | None = None

    @classmethod
    def of(cls, row: Row[Any]) -> "Entry":
        stored = row._asdict()
        spelled = Spelled(*map(stored.pop, Spelled._fields))
        stored |= {
            "state": State(row.state),
            "basis": Basis(row.basis),
            "pattern": PATTERNS.decode(spelled.code),
            "findings": findings_of(row.findings, spelled),
            "uses": tuple(Use(at, Layer(layer), *rest) for at, layer, *rest in row.uses or ())
            or None,
            "traits": tuple(map(TRAITS.decode, spelled.trait_keys)),
        }
        return cls(**stored)

    def spelled(self) -> Spelled:
        has_pattern = self.state in (State.ASSESSED, State.REMOVED)
        code = PATTERNS.encode(self.pattern) if has_pattern else ""
        return Spelled(code, spell_failures(self.failures), spell_traits(self.traits))

    def row(self, spelled: Spelled) -> tuple[Any, ...]:
        """The values of the columns of `entries`, in order."""
        findings = self.findings and [
            (f.layer, f.reason, f.evidence, f.step) for f in self.findings
        ]
        uses = self.uses and [use[:5] if use[5:] == _UNCOUNTED else use for use in self.uses]
        return _COLUMNS((*self, *spelled, findings, uses))

    def set_aside(self, state: State, now: datetime) -> "Entry":
        """Out of every rate. Feedback is kept, in case a late span makes it a request after all."""
        kept = {"satisfied": self.satisfied, "rated_at": self.rated_at, "scores": self.scores}
        aside = Entry(self.id, state, time=self.time or now, repeat=self.repeat)
        return aside._replace(**kept)  # type: ignore[arg-type]

    @property
    def failures(self) -> list[Failure]:
        failed = [each for each in self.findings or () if each.reason.status is Status.FAIL]
        return (
            [*dict.fromkeys(Failure(each.layer, each.reason) for each in failed)] if failed else []
        )

    @property
    def is_traffic(self) -> bool:
        return self.state is State.ASSESSED and not self.suite

    @property
    def tokens(self) -> int | None:
        known = [each for each in (self.input_tokens, self.output_tokens) if each is not None]
        return sum(known) if known else None

    def reasons(self, layer: Layer) -> list[Reason]:
        """The reasons for the layer's status, and its signs."""
        status = self.pattern.status(layer)
        found = (f.reason for f in self.findings or () if f.layer is layer)
        return list(
            dict.fromkeys(
                each for each in found if each.status is status or each.is_sign or not each.is_known
            )
        )

    def evidence(self, layer: Layer, reason: Reason) -> str:
        found = (f for f in self.findings or () if f.layer is layer and f.reason == reason)
        return next((finding.evidence for finding in found), "")

    @property
    def checks(self) -> str | None:
        return next((each.values[0] for each in self.traits if each.about == About.CHECKS), None)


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
    _partial("traces_due", "due_at", where=IS_DUE),
    Index("traces_by_time", "time"),
    Index("traces_by_app", "app", "time"),
    Index("traces_by_user", "user", "time"),
    Index("traces_by_session", "session", "time"),
    _partial("traces_by_suite", "app", "suite", "version", "run", where=IN_A_SUITE),
    _partial("traces_failed", "app", "environment", "time", where=HAS_FAILED),
    _partial("ratings_unmatched", "rated_at", where=IS_AWAITED),
)
_PLACES = {
    name: at for at, name in enumerate((*Entry._fields, *Spelled._fields, "findings", "uses"))
}
_COLUMNS: Callable[[Any], tuple[Any, ...]] = itemgetter(*[_PLACES[c.name] for c in entries.columns])
