"""What this process has taken in and how its writes are going, for `/metrics`."""

from collections.abc import Mapping

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)

from tidegauge.ingest.entering import CHECK_CRASHES
from tidegauge.vocabulary import Layer

_KINDS = ("trace", "feedback", "span", "log")
_COMMIT_BUCKETS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Health:
    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.registry.register(CHECK_CRASHES)
        for check in (*Layer, "outcome", "signs", "all"):
            CHECK_CRASHES.labels(check)
        accepted = self._counter("accepted", "Items stored.", "kind")
        duplicate = self._counter("duplicate", "Items that were already stored.", "kind")
        self._rejected = self._counter("rejected", "Items that could not be used.", "kind", "cause")
        self.unavailable = self._counter("unavailable", "Requests answered with 503.")
        self.queue_depth = Gauge(
            "tidegauge_ingest_queue_depth", "Items waiting to be written.", registry=self.registry
        )
        self.given_up = Counter(
            "tidegauge_outbox_given_up",
            "Messages that a receiver refused, and that will not be sent again.",
            ["receiver"],
            registry=self.registry,
        )
        self.commit_seconds = Histogram(
            "tidegauge_commit_duration_seconds",
            "Time to assess and commit one group of writes.",
            buckets=_COMMIT_BUCKETS,
            registry=self.registry,
        )
        # A counter that starts at zero shows its first increase.
        self._accepted = {kind: accepted.labels(kind) for kind in _KINDS}
        self._duplicate = {kind: duplicate.labels(kind) for kind in _KINDS}
        for kind in _KINDS:
            self._rejected.labels(kind, "invalid_body")

    def count(self, kind: str, accepted: int, duplicates: int, rejected: Mapping[str, int]) -> None:
        self._accepted[kind].inc(accepted)
        self._duplicate[kind].inc(duplicates)
        for cause, items in rejected.items():
            self._rejected.labels(kind, cause).inc(items)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"tidegauge_ingest_{name}", meaning, labels, registry=self.registry)
