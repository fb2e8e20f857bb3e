"""What requests add to the rollups of usage.

Requests make few kinds of call, in few combinations. So they are counted by those first, and only
then is each count spread over its keys.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

from msgspec.structs import astuple

from tidegauge.ledger.entry import Entry
from tidegauge.ledger.measures import Amount, By, Part, Spending
from tidegauge.stats.histogram import bin_of
from tidegauge.traces.usage import Use
from tidegauge.vocabulary import Layer, Status

WHOLE = Part()
MILLIONTHS = 10**6
_AMOUNTS = (Amount.TIME, Amount.INPUT_TOKENS, Amount.OUTPUT_TOKENS, Amount.COST)  # As in `Use`.

# A layer, a model and a tool, and for each of the amounts whether it is known.
_Kind = tuple[Layer, str | None, str | None, bool, bool, bool, bool]


class Added(NamedTuple):
    """For a key that has a sum, the count is of the requests that add to it."""

    counts: Counter[Spending]
    sums: defaultdict[Spending, float]
    timings: defaultdict[Part, Counter[int]]  # Calls, by the bin of their latency.


def added_by(entries: Sequence[Entry]) -> Added:
    added = Added(Counter(), defaultdict(float), defaultdict(Counter))
    by_kind: defaultdict[_Kind, list[Use]] = defaultdict(list)
    combinations = Counter([_sorted_into(by_kind, entry.uses) for entry in entries if entry.uses])
    for kinds, requests in combinations.items():
        for key in {key for kind in set(kinds) for key in _once_a_request(kind)}:
            added.counts[key] += requests
    for kind, uses in by_kind.items():
        _add_calls(added, kind, uses)
    priced = [entry for entry in entries if entry.uses and entry.cost is not None]
    failed = [entry for entry in priced if entry.pattern.statuses.end_to_end is Status.FAIL]
    for amount, paid in ((Amount.COST, priced), (Amount.FAILED_COST, failed)):
        if paid:
            added.counts[Spending(amount, WHOLE)] = len(paid)
            added.sums[Spending(amount, WHOLE)] = sum([entry.cost or 0 for entry in paid])
    return added


def _sorted_into(by_kind: dict[_Kind, list[Use]], uses: Iterable[Use]) -> tuple[_Kind, ...]:
    kinds = []
    for use in uses:
        _, layer, model, tool, time, sent, written, cost = astuple(use)
        known = time is not None, sent is not None, written is not None, cost is not None
        kinds.append(kind := (layer, model, tool, *known))
        by_kind[kind].append(use)
    return tuple(kinds)


@lru_cache(maxsize=1024)
def _once_a_request(kind: _Kind) -> tuple[Spending, ...]:
    known = list(compress(_AMOUNTS, kind[3:]))
    return tuple(
        Spending(amount, part)
        for part in _parts(*kind[:3])
        for amount in (Amount.REQUESTS, *(() if part is WHOLE else known))
    )


def _add_calls(added: Added, kind: _Kind, uses: Sequence[Use]) -> None:
    columns = zip(_AMOUNTS, [*zip(*map(astuple, uses), strict=True)][4:], kind[3:], strict=True)
    known = {amount: values for amount, values, is_known in columns if is_known}
    bins = list(map(bin_of, known.get(Amount.TIME, ())))
    for part in _parts(*kind[:3]):
        added.counts[Spending(Amount.CALLS, part)] += len(uses)
        if uses[0].is_unpriced:
            added.counts[Spending(Amount.UNPRICED_CALLS, part)] += len(uses)
        if part is not WHOLE:
            added.timings[part].update(bins)
            for amount, values in known.items():
                added.sums[Spending(amount, part)] += sum(values)


@lru_cache(maxsize=4096)
def _parts(layer: Layer, model: str | None, tool: str | None) -> tuple[Part, ...]:
    """A request's own `calls` are those of models."""
    of_model = () if model is None else (Part(By.MODEL, model), WHOLE)
    return Part(By.LAYER, layer), *of_model, *(() if tool is None else (Part(By.TOOL, tool),))
