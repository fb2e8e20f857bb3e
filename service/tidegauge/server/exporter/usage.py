"""The gauges of time, tokens and money."""

from tidegauge.ledger.measures import LATENCIES, SPENDINGS, TIMINGS, TOKENS
from tidegauge.ledger.totals import Measured, Patterns
from tidegauge.rates import traffic
from tidegauge.rates.usage import UsageRow, breakdown, sum_of_rows
from tidegauge.server.exporter.gauges import Gauges, Labels
from tidegauge.traces.trace import OVERFLOW

USAGE = (LATENCIES, TOKENS, SPENDINGS, TIMINGS)
_NAMED = 10  # Models, and tools, of one app. The rest are summed under one name.


def usage_gauges(gauges: Gauges, patterns: Patterns, found: Measured, labels: Labels) -> None:
    for name, ms in traffic.latencies(found[LATENCIES]).items():
        gauges.gauge("latency_seconds", ms and ms / 1000, labels | {"percentile": name[1:]})
    for side, count in traffic.token_counts(found[TOKENS]).items():
        gauges.gauge("tokens", count.total, labels | {"direction": side})
    usage = breakdown(patterns, found[SPENDINGS], found[TIMINGS])
    gauges.gauge("cost_dollars", usage.spend.cost, labels)
    gauges.gauge("failed_cost_dollars", usage.spend.cost_of_failed, labels)
    gauges.gauge("cost_per_answer_dollars", usage.spend.cost_per_answered, labels)
    for by, rows in (("layer", usage.layers), ("model", usage.models), ("tool", usage.tools)):
        named = [row for row in rows if row.key != OVERFLOW][:_NAMED]
        rest = [row for row in rows if row not in named]
        for row in [*named, *([sum_of_rows(OVERFLOW, rest)] if rest else [])]:
            _row_gauges(gauges, row, labels | {"by": by, "key": row.key or ""})


def _row_gauges(gauges: Gauges, row: UsageRow, labels: Labels) -> None:
    gauges.gauge("usage_calls", row.calls, labels)
    gauges.gauge("usage_unpriced_calls", row.unpriced_calls, labels)
    gauges.gauge("usage_cost_dollars", row.cost, labels)
    gauges.gauge("usage_tokens", row.input_tokens, labels | {"direction": "input"})
    gauges.gauge("usage_tokens", row.output_tokens, labels | {"direction": "output"})
    for name, ms in row.latency_ms.items():
        gauges.gauge("usage_latency_seconds", ms and ms / 1000, labels | {"percentile": name[1:]})
