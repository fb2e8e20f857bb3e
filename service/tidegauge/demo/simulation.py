"""The demo's story: six quiet hours, then hotel searches start to time out, and go on doing so."""

from collections.abc import Sequence
from datetime import datetime
from random import Random

from tidegauge.clock import HOUR, MINUTE, SECOND
from tidegauge.config import AppSettings, Settings
from tidegauge.demo import assistant
from tidegauge.demo.assistant import APP, Json, Timeline
from tidegauge.feedback.model import Feedback
from tidegauge.feedback.record import Received, record_feedback
from tidegauge.runtime import Runtime
from tidegauge.vocabulary import Layer

HISTORY = 6 * HOUR
_MEAN_GAP = 3 * SECOND


def demo_settings(database: str, port: int) -> Settings:
    owners = {Layer.RETRIEVAL: "search team", Layer.GENERATION: "assistant team"}
    apps = {APP: AppSettings(owners=owners)}
    # Constructed, so that no setting from the environment can point the demo at real data.
    return Settings.model_construct(database=database, port=port, apps=apps)


class Simulation:
    def __init__(self, runtime: Runtime, seed: int = 7) -> None:
        self._runtime, self._rng = runtime, Random(seed)
        now = runtime.clock()
        self.timeline = Timeline(released_at=now - 3 * HOUR, broken_from=now - 35 * MINUTE)
        self._next = now - HISTORY

    def begin(self) -> None:
        """Write the history."""
        released = self.timeline.released_at
        self._send(assistant.suite_run("1.4.2", released - 4 * HOUR, misreads="meal-policy"))
        self._send(assistant.suite_run("1.5.0", released - 10 * MINUTE))
        self.catch_up()

    def catch_up(self) -> None:
        """Send the requests that have ended since the last call, and their ratings."""
        traces = self._requests_until(self._runtime.clock())
        self._send(traces)
        ratings = (assistant.rating(self._rng, trace) for trace in traces)
        now = self._runtime.clock()
        received = [Received(Feedback.model_validate(each), now) for each in ratings if each]
        self._runtime.writer.submit(record_feedback, received).result()
        self._runtime.health.count("feedback", len(received), 0, {})

    def _requests_until(self, now: datetime) -> list[Json]:
        traces = []
        while self._next <= now:
            traces.append(assistant.request(self._rng, self._next, self.timeline))
            self._next += self._rng.expovariate(1) * _MEAN_GAP
        return traces

    def _send(self, traces: Sequence[Json]) -> None:
        native = self._runtime.native
        arrivals = [native.read(trace, lambda _warning: None) for trace in traces]
        self._runtime.writer.submit(native.record, arrivals).result()
        self._runtime.health.count("trace", len(arrivals), 0, {})
