"""A fault in one check must not cost a trace the findings of the others."""

from collections.abc import Iterable, Iterator

import structlog

from tidegauge.traces.assessment import Finding
from tidegauge.vocabulary import Layer, Reason

log = structlog.get_logger(__name__)


class Guard:
    """It logs each check of one trace that crashes, and keeps its name."""

    def __init__(self, trace_id: str) -> None:
        self._trace_id = trace_id
        self.crashed: list[str] = []

    def run(self, layer: Layer, check: Iterable[Finding]) -> Iterator[Finding]:
        """What the check found before a crash stands, and its layer cannot pass."""
        try:
            yield from check
        except Exception as error:
            self.note(layer.value)
            yield Finding(layer, Reason.CHECK_CRASHED, type(error).__name__)

    def note(self, check: str) -> None:
        """Call it while the exception is being handled."""
        log.exception("a check crashed", check=check, trace_id=self._trace_id)
        self.crashed.append(check)
