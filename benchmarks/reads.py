"""What a scrape, the report, two pages and the `watch` job cost, and when they cost it again.

    python benchmarks/reads.py [--only suite apps ...] [--keep FOLDER]

The service runs in this process, on SQLite, with simulated traces and a clock that is moved by
hand. Times are processor time, and medians. `--keep` reuses the stores that an earlier run filled.
"""

import argparse
import json
import logging
import random
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import structlog
from fastapi.testclient import TestClient
from msgspec.structs import asdict

from tidegauge.config import Settings
from tidegauge.judges.judge import Judgement
from tidegauge.judges.shadow import judgements, sampling, versions
from tidegauge.ledger.search import find_all
from tidegauge.revisits import labels
from tidegauge.server.app import create_app
from tidegauge.server.runtime import Runtime
from tidegauge.store.bulk import chunks, insert_rows
from tidegauge.store.migrations import open_database

START = datetime(2026, 9, 16, 12, 20, 1, tzinfo=UTC)
ROUNDS = 3
LABELLED = 845
_POLICY = "The hotel limit is 750 CNY per night."


class Service:
    def __init__(self, http: TestClient, runtime: Runtime) -> None:
        self.http, self.runtime, self._rng = http, runtime, random.Random(0)

    def post(self, path: str, body: object) -> Any:
        return self.http.post(f"/api/v1/{path}", content=json.dumps(body)).raise_for_status().json()

    def send(self, traces: list[dict[str, Any]]) -> None:
        for some in chunks(traces, 1000):
            if rejected := self.post("traces", some)["rejected"]:
                raise SystemExit(f"rejected: {rejected[0]}")

    def trace(self, app: int, minutes: float, **more: str) -> dict[str, Any]:
        """A RAG request of the last `minutes`. One in fifty fails."""
        rng = self._rng
        answer = f"You may spend up to {900 if rng.random() < 0.02 else 750} CNY per night."
        model = {"model": "gpt-4o", "input_tokens": rng.randint(200, 900), "output_tokens": 40}
        steps = [
            {"layer": "retrieval", "documents": [{"id": "hotels", "text": _POLICY}]},
            {"layer": "context", "text": _POLICY},
            {"layer": "tool", "name": "lookup_order", "result": {"status": "shipped"}},
            {"layer": "generation", "output": answer, **model},
        ]
        return more | {
            "app": f"app-{app}",
            "version": "1",
            "time": (self.runtime.clock() - timedelta(minutes=minutes * rng.random())).isoformat(),
            "latency_ms": rng.lognormvariate(7, 0.4),
            "input": "What is the hotel limit?",
            "output": answer,
            "steps": [step | {"latency_ms": rng.lognormvariate(5, 0.4)} for step in steps],
        }

    def read(self, what: str) -> None:
        if what == "watch":
            self.runtime.monitor.run()
        else:
            self.http.get(what).raise_for_status()


def fill_traffic(apps: int, each: int, minutes: int, service: Service) -> None:
    service.send([service.trace(app, minutes) for app in range(apps) for _ in range(each)])


def fill_suite(service: Service) -> None:
    names = [f"case-{number}" for number in range(5000)]
    cases = [{"case": name, "input": name, "expected": {"contains": "750"}} for name in names]
    service.post("suites/policy/cases?app=app-0", cases)
    service.send([service.trace(0, 10, suite="policy", run="1", case=name) for name in names])
    fill_traffic(1, 100, 60, service)


def fill_judged(service: Service) -> None:
    """A judge has passed every request, and a simulated reviewer nine in ten."""
    fill_traffic(1, LABELLED, 600, service)
    revisit = service.post("plans/weekly/revisits", {"end": START.isoformat()})
    ids = [item["trace_id"] for item in revisit["items"]]
    by = {"labeller": "simulated", "labeller_kind": "human"}
    given = [
        by | {"trace_id": id, "verdict": "pass" if at % 10 else "fail"} for at, id in enumerate(ids)
    ]
    service.post(f"revisits/{revisit['id']}/labels", given)
    judge = versions.Version("judge", "1", "app-0", 1.0, {"model": "simulated"}, START)
    with service.runtime.database.write() as connection:
        versions.enrol(connection, judge)
        judgements.enqueue(connection, judge, ids, START)
        for trace_id, [label] in labels.load(connection, revisit=revisit["id"]).items():
            judgements.finish(connection, judge, trace_id, Judgement(verdict="pass"), label.content)
        same = judge.key | {"app_version": "1", "sample_rate": 1.0, "share": 1.0}
        rows = [asdict(e) | same | {"trace_id": e.id} for e in find_all(connection, ids)]
        columns = sampling.candidates.columns.keys()
        insert_rows(connection, sampling.candidates, [[r.get(c) for c in columns] for r in rows])


class Store(NamedTuple):
    title: str
    fill: Callable[[Service], None]
    reads: tuple[str, ...]
    active: range = range(1)  # The apps that go on sending,
    sent: tuple[tuple[str, str], ...] = ()  # and more fields of what they send.


_REPORT, _APP = "/api/v1/report", "/apps/app-0"
_OF_ONE = (_REPORT, _APP, "/metrics")
_REPEAT = (("suite", "policy"), ("run", "1"), ("case", "case-0"))
STORES = {
    "suite": Store("A suite of 5,000 cases", fill_suite, ("/metrics", _APP, _REPORT), sent=_REPEAT),
    "busy": Store(
        "50 apps, all active", partial(fill_traffic, 50, 100, 4), ("/metrics", "watch"), range(50)
    ),
    "apps": Store(
        "490 apps, 5 active",
        partial(fill_traffic, 490, 10, 50),
        ("/metrics", "/", "watch"),
        range(0, 490, 100),
    ),
    "small": Store("5,000 traces", partial(fill_traffic, 1, 5_000, 600), _OF_ONE),
    "large": Store("50,000 traces", partial(fill_traffic, 1, 50_000, 600), _OF_ONE),
    "judge": Store(f"A judge with {LABELLED} labels", fill_judged, ("/metrics", _APP)),
}


@contextmanager
def serving(file: Path, now: list[datetime]) -> Iterator[Service]:
    plans = {"weekly": {"app": "app-0", "size": LABELLED}}
    settings = Settings.model_validate({"database": str(file), "plans": plans})
    runtime = Runtime(settings, open_database(str(file)), lambda: now[0])
    with TestClient(create_app(runtime), "http://127.0.0.1") as http:
        yield Service(http, runtime)


def measure(service: Service, store: Store, what: str, now: list[datetime]) -> Iterator[float]:
    """Milliseconds with nothing new, after new traces, and in a new minute."""

    def send() -> None:
        service.send([service.trace(app, 0, **dict(store.sent)) for app in store.active])

    def wait() -> None:
        now[0] += timedelta(minutes=1)

    for _ in range(3):  # The detectors take that many rounds to catch up.
        service.read(what)
    for change in (lambda: None, send, wait):
        times = []
        for _ in range(ROUNDS):
            change()
            began = time.process_time()
            service.read(what)
            times.append(time.process_time() - began)
        yield 1000 * median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", nargs="+", choices=STORES, default=list(STORES))
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.ERROR))
    print("| Store | Read | Nothing new, ms | New traces, ms | New minute, ms |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.only:
            store, filled = STORES[name], Path(arguments.keep or folder, f"{name}.db")
            if not filled.exists():
                with serving(filled, [START]) as service:
                    store.fill(service)
            for number, what in enumerate(store.reads):
                copy, now = Path(folder, f"{name}-{number}.db"), [START]
                with serving(shutil.copy(filled, copy), now) as service:
                    times = " | ".join(f"{ms:,.0f}" for ms in measure(service, store, what, now))
                print(f"| {store.title} | `{what}` | {times} |", flush=True)


if __name__ == "__main__":
    main()
