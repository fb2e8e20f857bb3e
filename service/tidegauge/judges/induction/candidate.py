"""What is scored, and the candidate metrics that score it, each with its card."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from tidegauge.judges.judge import Observed


@dataclass(frozen=True)
class Example:
    """`scores` were computed elsewhere. It is `observed` if it came from a trace."""

    input: str
    output: str
    references: tuple[str, ...] = ()
    evidence: str | None = None
    scores: Mapping[str, float | None] = field(default_factory=dict)
    observed: Observed | None = None


@dataclass(frozen=True)
class Card:
    name: str
    measures: str
    use: str
    how: str
    limits: str
    needs_references: bool = False


# One score for each example, in any unit. None where it has none: that is never a 0.
Scores = Sequence[float | None]


@dataclass(frozen=True)
class Candidate:
    """`libraries` are the modules that `score` imports, when it is first called."""

    card: Card
    score: Callable[[Sequence[Example]], Scores]
    libraries: tuple[str, ...] = ()


def one_by_one(score: Callable[[Example], float | None]) -> Callable[[Sequence[Example]], Scores]:
    return lambda examples: [score(example) for example in examples]
