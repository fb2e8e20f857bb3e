"""The samples of one scrape, in Prometheus's text format.

The text is written here because `prometheus_client` is too slow for it: it checks every label's
name in every sample, and keeps nothing from one scrape to the next.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate

from tidegauge.ledger.totals import Scope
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
_NAMES = {name: [f"{name}_{part}" for part in _PARTS] for name in RATIOS}
HELP = GAUGES | {
    f"{name}_{part}": f"{meaning}: {detail}."
    for name, meaning in RATIOS.items()
    for part, detail in _PARTS.items()
}


class Section:
    """Samples of one app in one environment, or of none, written out and packed to be kept.

    What every line would begin with, its name and those two labels, is left out until it is sent.
    """

    __slots__ = ("_ends", "_places", "_shared", "_text")

    def __init__(self, shared: str, lines: Mapping[str, list[str]]) -> None:
        blocks = ["\n".join(each).encode() for each in lines.values()]
        self._shared, self._places = shared.encode(), _places(tuple(lines))
        self._text, self._ends = (
            b"".join(blocks),
            array("I", accumulate(map(len, blocks), initial=0)),
        )

    @property
    def size(self) -> int:
        """About how many bytes it holds."""
        return 1000 + len(self._text)

    def lines(self, name: str) -> bytes:
        """Each after a newline."""
        if (at := self._places.get(name)) is None:
            return b""
        start = b"\ntidegauge_" + name.encode() + self._shared
        return start + self._text[self._ends[at] : self._ends[at + 1]].replace(b"\n", start)


class Gauges:
    """A scope gives each sample the labels `app` and `environment`. Each must have another."""

    def __init__(self, scope: Scope | None = None) -> None:
        self._scope = scope
        self._lines: defaultdict[str, list[str]] = defaultdict(list)

    def gauge(self, name: str, value: float | None, labels: Labels) -> None:
        """What is undefined is absent, never 0 or NaN."""
        if value is not None:
            self._lines[name].append(f"{self._spelled(labels)} {float(value)}")

    def ratio(self, name: str, rate: Rate, labels: Labels) -> None:
        if rate.denominator:
            worst, spelled = rate.worst_case or (None, None), self._spelled(labels)
            values = rate.numerator, rate.denominator, rate.value, rate.low, rate.high, *worst
            for part, value in zip(_NAMES[name], values, strict=True):
                if value is not None:
                    self._lines[part].append(f"{spelled} {float(value)}")

    def section(self) -> Section:
        if not self._scope:
            return Section("", self._lines)
        shared = ("app", self._scope.app), ("environment", self._scope.environment)
        return Section("{" + "".join(f"{_label(pair)}," for pair in shared), self._lines)

    def _spelled(self, labels: Labels) -> str:
        closed = _closed(tuple(labels.items()))
        return closed if self._scope else "{" + closed if labels else ""


def exposition(sections: Sequence[Section]) -> Iterator[bytes]:
    """A family at a time, since the whole is many megabytes."""
    for name, meaning in HELP.items():
        if lines := b"".join([section.lines(name) for section in sections]):
            head = f"# HELP tidegauge_{name} {meaning}\n# TYPE tidegauge_{name} gauge"
            yield b"".join([head.encode(), lines, b"\n"])


@lru_cache(maxsize=256)
def _places(names: tuple[str, ...]) -> dict[str, int]:
    """Sections with the same families share one."""
    return {name: at for at, name in enumerate(names)}


@lru_cache(maxsize=1024)
def _closed(labels: tuple[tuple[str, str], ...]) -> str:
    return ",".join(map(_label, sorted(labels))) + "}"


def _label(pair: tuple[str, str]) -> str:
    escaped = pair[1].replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
    return f'{pair[0]}="{escaped}"'
