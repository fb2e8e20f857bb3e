"""What is kept of each trace beside its content: what is filtered on, and what it adds to rates."""

from datetime import datetime

from msgspec import Struct, structs

from tidegauge.ledger.measures import (
    PATTERNS,
    About,
    Failure,
    Spelled,
    Trait,
    spell_failures,
    spell_traits,
)
from tidegauge.traces.assessment import Basis, Finding, Pattern
from tidegauge.traces.usage import Use, sum_of
from tidegauge.vocabulary import Layer, Reason, Status, Word


class State(Word):
    AWAITED = "awaited"  # Only feedback has arrived.
    OPEN = "open"  # Spans have, but not the root.
    IGNORED = "ignored"  # Spans that are no request, such as a health check's.
    ASSESSED = "assessed"
    REMOVED = "removed"  # The place of a suite's trace that was erased, or that expired.


class Entry(Struct, frozen=True):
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

    def spelled(self) -> Spelled:
        has_pattern = self.state in (State.ASSESSED, State.REMOVED)
        code = PATTERNS.encode(self.pattern) if has_pattern else ""
        return Spelled(code, spell_failures(self.failures), spell_traits(self.traits))

    def using(self, uses: tuple[Use, ...]) -> "Entry":
        """With these calls, and what they cost."""
        cost, unpriced = sum_of([use.cost for use in uses]), sum([use.is_unpriced for use in uses])
        return structs.replace(self, uses=uses or None, cost=cost, unpriced_calls=unpriced)

    def set_aside(self, state: State, now: datetime) -> "Entry":
        """Out of every rate. Feedback is kept, in case a late span makes it a request after all."""
        return Entry(
            self.id,
            state,
            time=self.time or now,
            repeat=self.repeat,
            satisfied=self.satisfied,
            rated_at=self.rated_at,
            scores=self.scores,
        )

    @property
    def failures(self) -> list[Failure]:
        failed: dict[Failure, None] = {}
        for each in self.findings or ():
            if each.reason.status is Status.FAIL:
                failed[Failure(each.layer, each.reason)] = None
        return list(failed)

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
