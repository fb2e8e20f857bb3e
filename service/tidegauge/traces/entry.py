"""The narrow row that each trace has: what is filtered on, and all that it adds to the rollups."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    LargeBinary,
    Row,
    Table,
    Text,
    TextClause,
    text,
)

from tidegauge.store.schema import Instant, Json, Key, metadata
from tidegauge.traces.assessment import Basis, Finding, Pattern
from tidegauge.traces.codes import decode
from tidegauge.vocabulary import Layer, Reason, Status, Word


class State(Word):
    AWAITED = "awaited"  # Only feedback has arrived.
    OPEN = "open"  # Spans have, but not the root.
    IGNORED = "ignored"  # Spans that are no request, such as a health check's.
    ASSESSED = "assessed"
    REMOVED = "removed"  # The place of a suite's trace that was erased, or that expired.


class Entry(NamedTuple):
    """The fields are the columns of `entries`, in order. A name that was not given is ""."""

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
    code: str = ""
    basis: Basis = Basis.NO_CONTENT
    phrase: str | None = None
    findings: tuple[Finding, ...] | None = None
    causes: str = ""  # " layer:reason " for each failure, to be searched and counted.
    traits: str = ""  # "kind:value" lines: the version of the checks, the model, and so on.
    satisfied: bool | None = None
    rated_at: datetime | None = None
    scores: dict[str, bool] | None = None  # Models' verdicts that were sent to us, by name.
    spans: bytes | None = None  # The ids of the spans and log records seen; None if native.
    due_at: datetime | None = None  # When to assess it, if no root has come by then.
    repeat: bool | None = None  # Whether its user had just asked the same; None if unknown.

    @classmethod
    def of(cls, row: Row[Any]) -> "Entry":
        stored = cls(*row)
        findings = tuple(_finding(each, row.causes) for each in row.findings or ())
        return stored._replace(
            state=State(stored.state), basis=Basis(stored.basis), findings=findings or None
        )

    def set_aside(self, state: State, now: datetime) -> "Entry":
        """Out of every rate. Feedback is kept, in case a late span makes it a request after all."""
        kept = {"satisfied": self.satisfied, "rated_at": self.rated_at, "scores": self.scores}
        aside = Entry(self.id, state, time=self.time or now, repeat=self.repeat)
        return aside._replace(**kept)  # type: ignore[arg-type]

    @property
    def pattern(self) -> Pattern:
        return decode(self.code)

    @property
    def is_traffic(self) -> bool:
        return self.state is State.ASSESSED and not self.suite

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
        found = (f for f in self.findings or () if f.layer is layer and f.reason is reason)
        return next((finding.evidence for finding in found), "")

    def trait(self, kind: str) -> str | None:
        lines = (line.partition(":") for line in self.traits.split("\n"))
        return next((value for name, _, value in lines if name == kind), None)


def _finding(stored: dict[str, Any], causes: str) -> Finding:
    layer, code = Layer(stored["layer"]), stored["reason"]
    # Of a later release's code, nothing else says whether it is a failure.
    is_doubt = f" {layer}:{code} " not in causes
    reason = Reason.stored(code, Status.UNVERIFIED if is_doubt else Status.FAIL)
    return Finding(layer, reason, stored["evidence"], stored["step"])


# Queries share these with the partial indexes: SQLite uses one only for the very same condition.
IN_A_SUITE = text("suite <> ''")
IS_AWAITED = text("state = 'awaited'")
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
    _partial("traces_due", "due_at", where=IS_DUE),
    Index("traces_by_time", "time"),
    Index("traces_by_app", "app", "time"),
    _partial("traces_by_suite", "app", "suite", "version", "run", where=IN_A_SUITE),
    _partial("ratings_unmatched", "rated_at", where=IS_AWAITED),
)
