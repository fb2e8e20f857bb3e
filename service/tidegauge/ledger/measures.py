"""What the rollups count by, and how each kind of key is spelled in the database."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

from tidegauge.ledger import codes
from tidegauge.vocabulary import Layer, Reason, Word

K = TypeVar("K")


class Failure(NamedTuple):
    layer: Layer
    reason: Reason


class About(Word):
    """What a trait says of how a request was served or measured."""

    CHECKS = "checks"  # Their version.
    WEIGHT = "weight"  # Where its sample rate came from.
    GAPS = "gaps"  # What its trace does not reveal.
    PROMPT = "prompt"
    MODEL = "model"
    TOOLS = "tools"


class Trait(NamedTuple):
    """Only gaps have several values. A later release may have written another `about`."""

    about: About | str
    values: tuple[str, ...]


class Score(NamedTuple):
    """A verdict that a sender's own model gave."""

    name: str
    passed: bool


class By(Word):
    """What usage is split by."""

    MODEL = "model"
    LAYER = "layer"
    TOOL = "tool"
    VERSION = "version"
    SEGMENT = "segment"


class Amount(Word):
    REQUESTS = "requests"
    CALLS = "calls"
    UNPRICED_CALLS = "unpriced_calls"
    INPUT_TOKENS = "input_tokens"
    OUTPUT_TOKENS = "output_tokens"
    COST = "cost"
    TIME = "time"
    FAILED_COST = "failed_cost"


class Part(NamedTuple):
    """One model, layer or tool. With no `by`, whole requests."""

    by: By | str = ""
    name: str = ""


class Spending(NamedTuple):
    amount: Amount | str
    part: Part


class Timing(NamedTuple):
    bin: int
    part: Part


@dataclass(frozen=True, eq=False)
class Measure(Generic[K]):
    name: str
    decode: Callable[[str], K]
    encode: Callable[[K], str] = str


def _failure(key: str) -> Failure:
    layer, _, reason = key.partition(":")
    return Failure(Layer(layer), Reason.stored(reason))


@lru_cache(maxsize=4096)
def _trait(key: str) -> Trait:
    about, _, value = key.partition(":")
    return Trait(about, tuple(value.split(",")) if about == About.GAPS else (value,))


@lru_cache(maxsize=1024)
def _spending(key: str) -> Spending:
    amount, by, name = key.split(":", 2)
    return Spending(amount, Part(by, name))


@lru_cache(maxsize=2048)
def _timing(key: str) -> Timing:
    index, _, part = key.partition(":")
    return Timing(int(index), _spending(f":{part}").part)


@lru_cache(maxsize=1024)
def _spell_spending(key: Spending) -> str:
    return f"{key.amount}:{key.part.by}:{key.part.name}"


@lru_cache(maxsize=2048)
def spell_timing(index: int, part: Part) -> str:
    return f"{index}:{part.by}:{part.name}"


PATTERNS = Measure("pattern", codes.decode, codes.encode)
REPEATS = Measure(
    "repeat", codes.decode, codes.encode
)  # Of the requests that are a user's repeats.
FAILURES = Measure("cause", _failure, lambda failure: f"{failure.layer}:{failure.reason}")
TRAITS = Measure("trait", _trait, lambda trait: f"{trait.about}:{','.join(trait.values)}")
LATENCIES = Measure("latency", int)  # By a histogram's bin.
TOKENS = Measure("tokens", str)  # "input" or "output". Here `w2` is the weighted sum of tokens.
RATINGS = Measure[bool]("rating", lambda key: key == "1", lambda satisfied: f"{satisfied:d}")
SCORES = Measure[Score](
    "score",
    lambda key: Score(key[2:], key[0] == "1"),
    lambda score: f"{score.passed:d}:{score.name}",
)
# For tokens, cost and time, `w2` is the weighted sum. For calls, `n` and `w` count the calls.
SPENDINGS = Measure[Spending]("spending", _spending, _spell_spending)
# Calls, by the bin of their latency.
TIMINGS = Measure[Timing]("timing", _timing, lambda timing: spell_timing(*timing))
COSTS = Measure("cost", int)  # Priced requests, by the bin of their millionths of a dollar.
SIZES = Measure("size", int)  # Unpriced requests, by the bin of their tokens.
MEASURES: tuple[Measure[Any], ...] = (
    SPENDINGS,
    TIMINGS,
    COSTS,
    SIZES,
    PATTERNS,
    REPEATS,
    FAILURES,
    TRAITS,
    LATENCIES,
    TOKENS,
    RATINGS,
    SCORES,
)


class Spelled(NamedTuple):
    """A trace's pattern, failures and traits as the columns of its row hold them.

    The rollups take a trace back by these, which an earlier release may have spelled otherwise.
    """

    code: str
    causes: str
    traits: str

    @property
    def failure_keys(self) -> list[str]:
        return self.causes.split()

    @property
    def trait_keys(self) -> list[str]:
        return self.traits.split("\n") if self.traits else []


def spell_failures(failures: Sequence[Failure]) -> str:
    """With a space on each side of each, so that SQL can search for one."""
    return f" {' '.join(map(FAILURES.encode, failures))} " if failures else ""


@lru_cache(maxsize=4096)
def spell_traits(traits: tuple[Trait, ...]) -> str:
    return "\n".join(map(TRAITS.encode, traits))
