"""The rates `slow` and `costly`: the share of requests beyond a time, or beyond a cost."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, case, func, select

from tidegauge.clock import Window
from tidegauge.ledger.rows import entries
from tidegauge.ledger.search import TraceFilter
from tidegauge.ledger.totals import Scope
from tidegauge.stats.rate import Rate, Tally, weighted_rate, worst_case

SLOW, COSTLY = "slow", "costly"
TAILS = (SLOW, COSTLY)


@dataclass(frozen=True)
class Beyond:
    """`unknown` are the requests that state no time, or that may cost more than is known."""

    rate: Rate
    highest: Rate  # If all of those were beyond the limit too.
    unknown: int


def count_beyond(
    connection: Connection, scope: Scope, window: Window, name: str, limit: float, now: datetime
) -> Beyond:
    """`limit` is in milliseconds or US dollars. It reads the traces, since bins would blur it."""
    c = entries.c
    amount = c.latency_ms if name == SLOW else c.cost
    is_whole: ColumnElement[bool] = amount.is_not(None)
    is_whole = is_whole if name == SLOW else is_whole & (c.unpriced_calls == 0)
    side = case((amount > limit, "beyond"), (is_whole, "within"), else_="unknown").label("side")
    among = TraceFilter(**asdict(scope), **asdict(window), suite="").conditions(now)
    query = select(side, func.count(), func.sum(c.weight), func.sum(c.weight * c.weight))
    found = {
        key: Tally(*sums) for key, *sums in connection.execute(query.where(*among).group_by(side))
    }
    beyond, within, unknown = (found.get(key, Tally()) for key in ("beyond", "within", "unknown"))
    rate = (
        weighted_rate(beyond, within.plus(unknown)) if beyond.n + within.n else Rate(0, unknown.n)
    )
    rate = replace(rate, worst_case=worst_case(beyond, within, unknown))
    return Beyond(rate, weighted_rate(beyond.plus(unknown), within), unknown.n)
