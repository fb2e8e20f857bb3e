"""The samples of one scrape, in Prometheus's text format.

The text is written here because `prometheus_client` is too slow for it: it checks every label's
name in every sample. A scrape of 50 apps, with 50,000 samples, takes 1.1 s through it and
0.4 s without.
"""

from collections import defaultdict
from functools import lru_cache

from tidegauge.stats.rate import Rate

Labels = dict[str, str]

GAUGES = {
    "requests": "Requests received in the window, unweighted.",
    "layer_requests": "Requests by the status of one layer.",
    "frame_info": "How a frame's requests were chosen, and whether it may gate a release.",
    "latency_seconds": "Request latency at a percentile, weighted.",
    "tokens": "Tokens used in the window, weighted.",
    "cost_dollars": "The cost of the calls that have a price, weighted.",
    "failed_cost_dollars": "The part of that cost that went on failed requests.",
    "cost_per_answer_dollars": "That cost, over the answered requests.",
    "usage_calls": "Calls of a layer, model or tool, unweighted.",
    "usage_unpriced_calls": "Those of the calls that went to a model and have no price.",
    "usage_cost_dollars": "The cost of those of the calls that have a price, weighted.",
    "usage_tokens": "The tokens of the calls, weighted.",
    "usage_latency_seconds": "The latency of the calls at a percentile, weighted.",
    "suite_missing_cases": "Cases that sent no trace in the run.",
    "last_trace_timestamp_seconds": "When the app's latest request ended.",
    "revisit_age_seconds": "Time since the end of the window of a plan's latest labelled revisit.",
    "shadow_judge_calibrated": "Whether this version of a judge has been compared with people.",
    "shadow_judge_failed_calls": "Calls in a row that failed, while a judge is not scoring.",
    "alert_firing": "Whether an alert of a kind is firing. One incident is one alert.",
    "drift_firing": "Whether a rate is away from its baseline, as cause or as consequence.",
    "drift_learning": "Whether a series is still learning its baseline, and so cannot fire.",
    "drift_baseline": "The usual level of a rate.",
    "drift_detectable_odds": "The smallest odds ratio that a series is set to reveal.",
    "outbox_pending": "Messages that have not been delivered.",
    "outbox_oldest_age_seconds": "How long the oldest undelivered message has waited.",
    "disk_free_bytes": "Free space where the SQLite database is.",
    "disk_size_bytes": "The size of the file system where the SQLite database is.",
    "database_up": "Whether the database can be read and written.",
    "job_last_success_timestamp_seconds": "When a background job last finished.",
    "job_overdue_seconds": "How long a background job has been due without finishing.",
}
RATIOS = {
    "outcome": "Requests with an outcome, of all requests",
    "layer_failure": "Requests in which a layer failed, of those in which it ran",
    "layer_unverified": "Requests in which a layer is unverified, of those in which it ran",
    "first_failure": "Requests that failed first in a layer, of all requests",
    "empty_retrieval": "Requests that retrieved nothing, of those with a retrieval",
    "sign": "Requests that show a sign, of those that have what it needs. A sign is no failure",
    "version_failure": "A version's requests in which a layer failed, of those in which it ran",
    "feedback_satisfaction": "Requests rated as satisfying, of those rated",
    "feedback_response": "Requests rated, of all requests",
    "suite_success": "Cases that succeeded in the latest run, of all cases",
    "suite_answer_accuracy": "Cases answered rightly in the latest run, of those answered",
    "suite_first_failure": "Cases that failed first in a layer, of all cases",
    "revisit_failure": "Requests that reviewers failed first in a layer, or end to end at all",
    "revisit_satisfaction": "Requests whose users, when asked, were satisfied",
    "revisit_response": "Drawn items that have a human verdict",
    "shadow_judge_pass": "Requests that a model passed, of those that it scored. Never a gate",
    "shadow_judge_unscored": "Requests that got no verdict, of those that a judge attempted",
    "shadow_judge_accuracy": "Cases on which a judge agreed with people, of those labelled",
    "shadow_judge_false_accept": "Cases that a judge passed, of those that people failed",
}
_PARTS = {
    "numerator": "the observed numerator",
    "denominator": "the observed denominator",
    "ratio": "the weighted rate",
    "ratio_low": "the low end of the 95% interval",
    "ratio_high": "the high end of the 95% interval",
    "ratio_worst_low": "the rate if no item without a verdict counts",
    "ratio_worst_high": "the rate if every item without a verdict counts",
}
HELP = GAUGES | {
    f"{name}_{part}": f"{meaning}: {detail}."
    for name, meaning in RATIOS.items()
    for part, detail in _PARTS.items()
}


class Gauges:
    def __init__(self) -> None:
        self._lines: defaultdict[str, list[str]] = defaultdict(list)

    def gauge(self, name: str, value: float | None, labels: Labels) -> None:
        self._add(name, value, _spelled(labels))

    def ratio(self, name: str, rate: Rate, labels: Labels) -> None:
        if rate.denominator:
            worst, spelled = rate.worst_case or (None, None), _spelled(labels)
            values = rate.numerator, rate.denominator, rate.value, rate.low, rate.high, *worst
            for part, value in zip(_PARTS, values, strict=True):
                self._add(f"{name}_{part}", value, spelled)

    def text(self) -> bytes:
        return b"".join(
            f"# HELP tidegauge_{name} {HELP[name]}\n# TYPE tidegauge_{name} gauge\n".encode()
            + "".join(lines).encode()
            for name, lines in self._lines.items()
        )

    def _add(self, name: str, value: float | None, labels: str) -> None:
        """What is undefined is absent, never 0 or NaN."""
        if value is not None:
            self._lines[name].append(f"tidegauge_{name}{labels} {float(value)}\n")


def _spelled(labels: Labels) -> str:
    return "{" + ",".join(map(_label, sorted(labels.items()))) + "}" if labels else ""


@lru_cache(maxsize=4096)
def _label(pair: tuple[str, str]) -> str:
    escaped = pair[1].replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
    return f'{pair[0]}="{escaped}"'
