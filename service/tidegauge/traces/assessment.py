"""What the checks concluded about one trace."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Self, cast

from msgspec import Struct
from pydantic import BeforeValidator, WithJsonSchema

from tidegauge.vocabulary import Layer, Outcome, Reason, Sign, Status, Word

LAYERS = tuple(Layer)
# As JSON holds it: a built-in code, or the name of an app's own check.
AnyReason = Annotated[
    Reason,
    BeforeValidator(lambda code: Reason.stored(str(code))),
    WithJsonSchema({"type": "string"}),
]


class Statuses(Struct, frozen=True, kw_only=True):
    selection: Status = Status.NOT_OBSERVED
    retrieval: Status = Status.NOT_OBSERVED
    context: Status = Status.NOT_OBSERVED
    generation: Status = Status.NOT_OBSERVED
    tool: Status = Status.NOT_OBSERVED
    end_to_end: Status = Status.NOT_OBSERVED

    @classmethod
    def of(cls, by_layer: Mapping[Layer, Status]) -> Self:
        return cls(**{layer.value: status for layer, status in by_layer.items()})


class Pattern(Struct, frozen=True, kw_only=True, cache_hash=True):
    """All that a rate can ask of a request. Few patterns occur, so rollups count by pattern."""

    outcome: Outcome = Outcome.UNDETERMINED
    statuses: Statuses = Statuses()
    first_failure: Layer | None = None
    empty_retrieval: bool | None = None  # None where nothing was retrieved or searched for.
    sought: frozenset[Sign] = frozenset()  # The signs whose rates count this request.
    signs: frozenset[Sign] = frozenset()  # Those of them that it shows.
    sole_doubts: frozenset[Sign] = frozenset()  # Those without which their layer would pass.

    def status(self, layer: Layer) -> Status:
        return cast(Status, getattr(self.statuses, layer))

    def is_blind(self, layer: Layer) -> bool:
        """Whether the layer is unverified for want of evidence, and not for a sign alone."""
        by_sign = any(sign.layer is layer for sign in self.sole_doubts)
        return self.status(layer) is Status.UNVERIFIED and not by_sign

    def __reduce__(self) -> tuple[Any, ...]:
        """Equal patterns are one object in the process that unpickles them, too."""
        first, signs = self.first_failure, (self.sought, self.signs, self.sole_doubts)
        statuses = tuple(map(self.status, LAYERS))
        return pattern_of, (self.outcome, statuses, first, self.empty_retrieval, *signs)


@lru_cache(maxsize=4096)
def pattern_of(
    outcome: Outcome,
    statuses: tuple[Status, ...],
    first_failure: Layer | None,
    empty_retrieval: bool | None,
    sought: frozenset[Sign],
    signs: frozenset[Sign],
    sole_doubts: frozenset[Sign],
    /,
) -> Pattern:
    """The same object for the same pattern. `statuses` are in the order of the layers."""
    return Pattern(
        outcome=outcome,
        statuses=Statuses.of(dict(zip(LAYERS, statuses, strict=True))),
        first_failure=first_failure,
        empty_retrieval=empty_retrieval,
        sought=sought,
        signs=signs,
        sole_doubts=sole_doubts,
    )


@dataclass(frozen=True)  # Slots would make it several times slower to pickle.
class Finding:
    """One reason for a layer's status, the evidence for it, and the index of its step."""

    layer: Layer
    reason: AnyReason
    evidence: str = ""
    step: int | None = None


class Basis(Word):
    """What decided the outcome, in order of precedence."""

    STATED = "stated"
    PROVIDER = "provider"
    ERROR = "error"
    TEXT = "text"
    NO_CONTENT = "no_content"


class Assessment(Struct, frozen=True):
    pattern: Pattern
    basis: Basis
    phrase: str | None  # The words that decided the outcome, where words did.
    findings: tuple[Finding, ...]
    checks: str  # The version of the checks, and of the app's settings for them.
    crashed: tuple[str, ...] = ()  # The checks that raised an exception.
