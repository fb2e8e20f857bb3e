"""Drawing a stratified sample in one pass over the narrow rows, reproducibly from its seed.

Each request has a ticket, a hash of the seed and its id. A stratum's sample is its lowest tickets.
"""

import hashlib
import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import cache
from typing import NamedTuple

from sqlalchemy import Connection, select

from tidegauge.clock import Window, rfc3339
from tidegauge.config.plans import PlanSettings
from tidegauge.errors import InputError
from tidegauge.ledger.catalog import resolve_environment
from tidegauge.ledger.codes import decode
from tidegauge.ledger.rows import entries
from tidegauge.ledger.search import TraceFilter
from tidegauge.ledger.totals import Scope
from tidegauge.revisits.revisit import Item, Revisit, Stratum
from tidegauge.stats.survey import LEAST_A_STRATUM, allocate
from tidegauge.traces.assessment import Pattern
from tidegauge.traces.trace import new_id
from tidegauge.vocabulary import Sign

MERGED = "(smaller strata)"
_COLLECTION = {
    "reviewer": "The first human assigned to an item decides it; unsure or late is non-response",
    "user": "The request's own user answers through a signed link; late is non-response",
}


class Auxiliary(NamedTuple):
    """A request's place in someone else's probability sample, which the draw is then made from."""

    probability: float
    band: str


class Candidate(NamedTuple):
    trace_id: str
    stratum: str
    sample_rate: float = 1.0
    version: str = ""
    segment: str = ""
    pattern: Pattern = Pattern()


@dataclass(frozen=True)
class Sample:
    strata: list[Stratum]
    drawn: list[Candidate]  # In random order.


def draw(
    connection: Connection,
    name: str,
    plan: PlanSettings,
    window: Window,
    auxiliary: Mapping[str, Auxiliary] | None,
    seed: int,
    now: datetime,
) -> tuple[Revisit, list[Item]]:
    scope = scope_of(connection, plan)
    among = TraceFilter(**asdict(scope), **asdict(window), suite="")
    found = sample(_candidates(connection, among, plan, auxiliary, now), plan.size, seed)
    if not found.drawn:
        raise InputError(
            f"{scope.app} ({scope.environment}) has no request to draw"
            f"{' that the judge has scored' if plan.judges else ''}"
            f" from {rfc3339(window.start)} to {rfc3339(window.end)}",
            "empty_window",
        )
    revisit = Revisit(
        id=new_id(),
        plan=name,
        **asdict(scope),
        **asdict(window),
        population_size=sum(stratum.size for stratum in found.strata),
        stratify_by=list(plan.stratify_by),
        strata=found.strata,
        seed=seed,
        respondent=plan.respondent,
        question=plan.asks,
        collection=_COLLECTION[plan.respondent],
        drawn_at=now,
        deadline=now + plan.deadline,
        notes=list(_notes(found, plan)),
    )
    chance = {stratum.name: stratum.drawn / stratum.size for stratum in found.strata}
    twice = round(plan.double_review * len(found.drawn)) if plan.respondent == "reviewer" else 0
    return revisit, [
        Item(
            revisit=revisit.id,
            number=number,
            probability=chance[each.stratum],
            twice=number <= twice,
            **each._asdict(),
        )
        for number, each in enumerate(found.drawn, 1)
    ]


def scope_of(connection: Connection, plan: PlanSettings) -> Scope:
    environment = resolve_environment(connection, plan.app, plan.environment)
    return Scope(plan.app, environment, plan.version, plan.segment)


def sample(candidates: Iterable[Candidate], size: int, seed: int) -> Sample:
    sizes: Counter[str] = Counter()
    weights: defaultdict[str, float] = defaultdict(float)
    lowest: defaultdict[str, list[tuple[int, Candidate]]] = defaultdict(list)
    for each in candidates:
        sizes[each.stratum] += 1
        weights[each.stratum] += 1 / each.sample_rate
        heap = lowest[each.stratum]
        keep = heapq.heappush if len(heap) < size else heapq.heappushpop
        keep(heap, (-ticket(seed, each.trace_id), each))
    for small in _too_many(sizes, weights, size):
        sizes[MERGED] += sizes.pop(small)
        weights[MERGED] += weights.pop(small)
        lowest[MERGED] += [(low, each._replace(stratum=MERGED)) for low, each in lowest.pop(small)]
    counts = allocate(sizes, weights, size)
    drawn = [each for name, n in counts.items() for _, each in heapq.nlargest(n, lowest[name])]
    return Sample(
        [Stratum(name, sizes[name], n) for name, n in counts.items()],
        sorted(drawn, key=lambda each: ticket(seed + 1, each.trace_id)),
    )


def ticket(seed: object, trace_id: str) -> int:
    return int.from_bytes(hashlib.blake2b(f"{seed}:{trace_id}".encode(), digest_size=8).digest())


def _too_many(sizes: Mapping[str, int], weights: Mapping[str, float], size: int) -> Sequence[str]:
    """The smallest strata, which must become one if each of the rest is to have its two."""
    if sum(min(LEAST_A_STRATUM, each) for each in sizes.values()) <= size:
        return []
    largest_first = sorted(sizes, key=lambda name: (-weights[name], name))
    # Half of the sample stays free, so that the merged stratum can get its due share.
    return largest_first[size // (2 * LEAST_A_STRATUM) :]


def _candidates(
    connection: Connection,
    among: TraceFilter,
    plan: PlanSettings,
    auxiliary: Mapping[str, Auxiliary] | None,
    now: datetime,
) -> Iterator[Candidate]:
    @cache
    def stratum(version: str, segment: str, pattern: Pattern, band: str) -> str:
        values = {"outcome": pattern.outcome, "first_failure": pattern.first_failure}
        signs = {sign.rate: sign if sign in pattern.signs else f"not {sign}" for sign in Sign}
        signs["sign"] = " + ".join(sign for sign in Sign if sign in pattern.signs) or "no sign"
        named = values | signs | {"version": version, "segment": segment}
        return " / ".join(named.get(by, band) or "none" for by in plan.stratify_by) or "all"

    c, everyone = entries.c, Auxiliary(1.0, "")
    query = select(c.id, c.weight, c.version, c.segment, c.code).where(*among.conditions(now))
    for trace_id, weight, version, segment, code in connection.execute(
        query.execution_options(yield_per=5000)
    ):
        kind = version, segment, decode(code)
        if place := everyone if auxiliary is None else auxiliary.get(trace_id):
            yield Candidate(trace_id, stratum(*kind, place.band), place.probability / weight, *kind)


def _notes(found: Sample, plan: PlanSettings) -> Iterator[str]:
    if len(found.drawn) == sum(stratum.size for stratum in found.strata):
        yield f"The population is no larger than the sample, so all {len(found.drawn)} were drawn"
    if any(stratum.name == MERGED for stratum in found.strata):
        yield f"A sample of {plan.size} cannot hold every stratum, so the smaller were merged"
    if plan.judges:
        yield f"Drawn from the sample of the judge {plan.judges[0]}, which only shapes the strata"
