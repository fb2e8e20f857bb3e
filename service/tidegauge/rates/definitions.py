"""What each rate counts, and over what. The traffic and suite frames share these."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from tidegauge.ledger.totals import Patterns
from tidegauge.stats.rate import Rate, Tally, weighted_rate, worst_case
from tidegauge.traces.assessment import Pattern
from tidegauge.vocabulary import Layer, Outcome, Sign, Status

Test = Callable[[Pattern], bool]

OUTCOME_RATES = {
    Outcome.ANSWERED: "answer",
    Outcome.ABSTAINED: "abstention",
    Outcome.REFUSED: "refusal",
    Outcome.ERROR: "error",
    Outcome.UNDETERMINED: "undetermined",
}
_RAN = (Status.PASS, Status.FAIL, Status.UNVERIFIED)


@dataclass(frozen=True)
class Definition:
    """`filter` selects the requests of the numerator in the list of traces."""

    is_event: Test
    filter: Mapping[str, str]
    is_trial: Test = lambda pattern: True
    is_undecided: Test | None = None


def _outcome(outcome: Outcome) -> Definition:
    return Definition(lambda p: p.outcome is outcome, {"outcome": outcome})


def _first_failure(layer: Layer) -> Definition:
    return Definition(lambda p: p.first_failure is layer, {"first_failure": layer})


def _status(layer: Layer, status: Status) -> Definition:
    return Definition(
        is_event=lambda p: p.status(layer) is status,
        filter={"layer": layer, "status": status},
        is_trial=lambda p: p.status(layer) in _RAN,
        is_undecided=_status(layer, Status.UNVERIFIED).is_event if status is Status.FAIL else None,
    )


def _sign(sign: Sign) -> Definition:
    return Definition(lambda p: sign in p.signs, {"sign": sign}, lambda p: sign in p.sought)


RATES: dict[str, Definition] = {
    **{name: _outcome(outcome) for outcome, name in OUTCOME_RATES.items()},
    **{f"first_failure.{layer}": _first_failure(layer) for layer in Layer},
    **{f"failure.{layer}": _status(layer, Status.FAIL) for layer in Layer},
    **{f"unverified.{layer}": _status(layer, Status.UNVERIFIED) for layer in Layer},
    "empty_retrieval": Definition(
        is_event=lambda p: p.empty_retrieval is True,
        filter={"empty_retrieval": "true"},
        is_trial=lambda p: p.empty_retrieval is not None,
    ),
    **{sign.rate: _sign(sign) for sign in Sign},
}


def _side(name: str, pattern: Pattern) -> int | None:
    """0 for an event, 1 for another decided trial, 2 for an undecided one; else None."""
    definition = RATES[name]
    if not definition.is_trial(pattern):
        return None
    if definition.is_event(pattern):
        return 0
    return 2 if definition.is_undecided and definition.is_undecided(pattern) else 1


def split(name: str, patterns: Patterns) -> tuple[Tally, Tally, Tally]:
    """The rate's events, its other decided trials, and its undecided ones."""
    sides = [Tally()] * 3
    for pattern, tally in patterns.items():
        if (side := _side(name, pattern)) is not None:
            sides[side] = sides[side].plus(tally)
    return sides[0], sides[1], sides[2]


def rate(name: str, patterns: Patterns, *, interval: bool = True) -> Rate:
    events, others, undecided = split(name, patterns)
    if events.n + others.n:
        found = weighted_rate(events, others.plus(undecided), interval=interval)
    else:  # Nothing was decided, and 0% would be a claim.
        found = Rate(0, undecided.n)
    if RATES[name].is_undecided:
        return replace(found, worst_case=worst_case(events, others, undecided))
    return found


def all_rates(patterns: Patterns, *, interval: bool = True) -> dict[str, Rate]:
    return {name: rate(name, patterns, interval=interval) for name in RATES}


def status_counts(patterns: Patterns) -> dict[Layer, dict[Status, int]]:
    counts = {layer: dict.fromkeys(Status, 0) for layer in Layer}
    for pattern, tally in patterns.items():
        for layer in Layer:
            counts[layer][pattern.status(layer)] += tally.n
    return counts


def blind_rate(layer: Layer, patterns: Patterns) -> Rate:
    """Like `unverified.<layer>`, less the requests that only a sign keeps from passing."""
    ran = [(pattern, tally) for pattern, tally in patterns.items() if pattern.status(layer) in _RAN]
    blind = total(tally for pattern, tally in ran if pattern.is_blind(layer))
    return weighted_rate(blind, total(tally for _, tally in ran).less(blind), interval=False)


def total(tallies: Iterable[Tally]) -> Tally:
    return Tally(*map(sum, zip(*tallies, strict=True)))
