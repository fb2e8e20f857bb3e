"""What the checks concluded about one trace."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from tidegauge.vocabulary import Layer, Outcome, Reason, Status, Word

LAYERS = tuple(Layer)

# These letters are stored. They may be added to, never changed.
_OUTCOME_LETTERS = dict(zip(Outcome, "abreu", strict=True))
_STATUS_LETTERS = dict(zip(Status, "pfuno", strict=True))
_LAYER_LETTERS = dict(zip((*Layer, None), "srcgte-", strict=True))
_EMPTY_LETTERS = {True: "y", False: "n", None: "-"}
_PLACES: tuple[dict[Any, str], ...] = (
    _OUTCOME_LETTERS,
    *[_STATUS_LETTERS] * len(LAYERS),
    _LAYER_LETTERS,
    _EMPTY_LETTERS,
)


class Pattern(NamedTuple):
    """All that a rate can ask of a request. Few patterns occur, so rollups count by pattern."""

    outcome: Outcome
    statuses: tuple[Status, ...]
    first_failure: Layer | None
    empty_retrieval: bool | None  # None where nothing was retrieved or searched for.

    def status(self, layer: Layer) -> Status:
        return self.statuses[LAYERS.index(layer)]


@cache
def encode(pattern: Pattern) -> str:
    """One letter for the outcome, each status, the first failure and an empty retrieval."""
    values = (pattern.outcome, *pattern.statuses, pattern.first_failure, pattern.empty_retrieval)
    return "".join(letters[value] for letters, value in zip(_PLACES, values, strict=True))


@cache
def decode(code: str) -> Pattern:
    outcome, *statuses, first_failure, empty = (
        next(value for value, known in letters.items() if known == letter)
        for letters, letter in zip(_PLACES, code, strict=True)
    )
    return Pattern(outcome, tuple(statuses), first_failure, empty)


def matching(
    outcome: Outcome | None = None,
    first_failure: Layer | None = None,
    layer: Layer | None = None,
    status: Status = Status.FAIL,
    empty_retrieval: bool | None = None,
) -> str:
    """The SQL `LIKE` pattern of the codes that have all the given properties."""
    return "".join(
        [
            _OUTCOME_LETTERS[outcome] if outcome else "_",
            *(_STATUS_LETTERS[status] if each is layer else "_" for each in LAYERS),
            _LAYER_LETTERS[first_failure] if first_failure else "_",
            "_" if empty_retrieval is None else _EMPTY_LETTERS[empty_retrieval],
        ]
    )


@dataclass(frozen=True, slots=True)
class Finding:
    """One reason for a layer's status, the evidence for it, and the index of its step."""

    layer: Layer
    reason: Reason
    evidence: str = ""
    step: int | None = None


class Basis(Word):
    """What decided the outcome, in order of precedence."""

    STATED = "stated"
    PROVIDER = "provider"
    ERROR = "error"
    TEXT = "text"
    NO_CONTENT = "no_content"


@dataclass(frozen=True, slots=True)
class Assessment:
    pattern: Pattern
    basis: Basis
    phrase: str | None  # The words that decided the outcome, where words did.
    findings: tuple[Finding, ...]
    checks: str  # The version of the checks, and of the app's settings for them.
