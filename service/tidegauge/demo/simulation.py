"""The demo's story: six quiet hours, then hotel searches start to find other topics' passages.

Nothing raises and no check fails: only the `off_topic` sign shows where the fault is. All along,
one answer in ten misreads its policy. No check can see that, and users do not notice; a revisit
finds it.
"""

from collections.abc import Sequence
from datetime import datetime
from random import Random

from tidegauge.clock import HOUR, MINUTE, SECOND
from tidegauge.config import Settings
from tidegauge.demo import assistant, opinions
from tidegauge.demo.assistant import APP, Json, Timeline
from tidegauge.demo.policies import TOPICS
from tidegauge.feedback.model import Feedback
from tidegauge.feedback.record import Received, record_feedback
from tidegauge.files.records import Record
from tidegauge.ingest.rebuild import contents
from tidegauge.judges.judge import Judge, version_of
from tidegauge.judges.labelled import Row
from tidegauge.judges.probes import run_probes
from tidegauge.judges.shadow import versions
from tidegauge.ledger import search
from tidegauge.revisits.revisit import items_of
from tidegauge.server.jobs.runner import Job
from tidegauge.server.jobs.schedule import scheduled_jobs
from tidegauge.server.runtime import Runtime

NOTICE = "This is a demo. The app, its users, the reviewer and the judge are all simulated."
HISTORY = 6 * HOUR
JUDGE = "simulated-judge"
_MEAN_GAP = 3 * SECOND
_STORY: Json = {
    "apps": {APP: {"owners": {"retrieval": "search team", "generation": "assistant team"}}},
    "prices": assistant.PRICES,
    "plans": {
        "daily": {"app": APP, "window": "1d", "size": 200, "stratify_by": ["outcome"]},
        "try-it-yourself": {"app": APP, "window": "1h", "size": 12},
    },
    "judges": {
        JUDGE: {
            "app": APP,
            "base_url": "http://simulated.invalid",
            "model": "simulated-model",
            "sample_rate": 0.03,
            "concurrency": 1,
            "interval": "5s",
        }
    },
}


def demo_settings(database: str, port: int) -> Settings:
    """No variable of the environment is read, so none can point the demo at real data."""
    return Settings(_env_prefix="TIDEGAUGE_DEMO_", database=database, port=port, **_STORY)


class Simulation:
    def __init__(self, runtime: Runtime, seed: int = 7) -> None:
        self._runtime, self._rng = runtime, Random(seed)
        now = runtime.clock()
        self.timeline = Timeline(released_at=now - 3 * HOUR, broken_from=now - 35 * MINUTE)
        self._next = now - HISTORY
        self._judge = Judge(runtime.settings.judges[JUDGE])
        self._judge.model = opinions.SimulatedModel(self._judge.model)

    def begin(self) -> list[Job]:
        """Write the history, and return the jobs that carry the story on."""
        released = self.timeline.released_at
        self._send(assistant.suite_run("1.4.2", released - 4 * HOUR, misreads="meal-policy"))
        self._send(assistant.suite_run("1.5.0", released - 10 * MINUTE))
        self.catch_up()
        self._review(self._runtime.planner.draw_now("daily").id)
        self._runtime.planner.draw_now("try-it-yourself")
        self._probe()
        jobs = scheduled_jobs(self._runtime, {JUDGE: self._judge})
        for job in jobs:
            job.run()
        return [*jobs, Job("demo", SECOND, self.catch_up)]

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

    def _review(self, revisit_id: str) -> None:
        with self._runtime.database.read() as connection:
            ids = [item.trace_id for item in items_of(connection, revisit_id)]
            shown, entries = (
                contents(connection, ids, self._runtime.settings),
                search.find_all(connection, ids),
            )
        who = {"labeller": "simulated-reviewer", "labeller_kind": "human"}
        labels = [
            who | {"trace_id": e.id} | opinions.review(shown[e.id], e.pattern) for e in entries
        ]
        self._runtime.labelling.label(revisit_id, [Record(0, label, None) for label in labels])

    def _probe(self) -> None:
        rows = [
            Row(input=t.question, output=said) for t in TOPICS for said in (t.answer, t.misreading)
        ]
        probes = run_probes(self._judge, rows, lambda _calls: None)
        record = versions.Record("simulated answers", self._runtime.clock(), probes=probes)
        version = version_of(self._judge)
        self._runtime.database.transact(lambda db: versions.keep(db, JUDGE, version, record))
