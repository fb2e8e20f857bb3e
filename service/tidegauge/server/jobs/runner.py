"""Running each job when it is due, on one replica at a time."""

import secrets
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, timedelta

import structlog
from apscheduler.executors.debug import DebugExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from tidegauge.clock import Clock
from tidegauge.errors import UnavailableError
from tidegauge.store import leases
from tidegauge.store.database import Database

log = structlog.get_logger(__name__)

_GRACE_SECONDS = 2


@dataclass(frozen=True)
class Job:
    """`run` may be cut off at any point and run again, so its writes must be safe to repeat."""

    name: str
    every: timedelta
    run: Callable[[], object]


class Runner:
    def __init__(self, database: Database, jobs: Sequence[Job], clock: Clock) -> None:
        self._database, self._clock = database, clock
        self._jobs = {job.name: job for job in jobs}
        self._holder = secrets.token_hex(16)
        self._running: dict[str, threading.Thread] = {}
        # Ticks run in the scheduler's own thread, so they never overlap.
        self._scheduler = BackgroundScheduler(timezone=UTC, executors={"default": DebugExecutor()})
        database.transact(lambda connection: leases.enrol(connection, self._jobs, clock()))

    def start(self) -> None:
        self.tick()
        self._scheduler.add_job(self.tick, "interval", seconds=1, misfire_grace_time=None)
        self._scheduler.start()

    def stop(self) -> None:
        self._scheduler.shutdown()
        self.wait(_GRACE_SECONDS)

    def wait(self, seconds: float | None = None) -> None:
        """For the running jobs, and no longer than `seconds` for all of them together."""
        started = time.monotonic()
        for thread in self._running.values():
            thread.join(seconds and started + seconds - time.monotonic())

    def tick(self) -> None:
        """Keep the leases of the running jobs, and start those that are due."""
        self._running = {name: run for name, run in self._running.items() if run.is_alive()}
        try:
            for name in self._claim_due():
                thread = threading.Thread(target=self._run, args=[self._jobs[name]], daemon=True)
                self._running[name] = thread
                thread.start()
        except UnavailableError as error:
            log.warning("jobs wait for the database", cause=str(error))

    def _claim_due(self) -> list[str]:
        with self._database.read() as connection:
            ready = {
                job.name for job in leases.job_states(connection) if job.is_ready(self._clock())
            }
        due = sorted(ready & self._jobs.keys() - self._running.keys())
        if not due and not self._running:
            return []
        with self._database.write() as connection:
            now = self._clock()
            leases.renew(connection, self._holder, list(self._running), now)
            return [name for name in due if leases.claim(connection, name, self._holder, now)]

    def _run(self, job: Job) -> None:
        started = self._clock()
        try:
            job.run()
            with self._database.write() as connection:
                leases.finish(
                    connection, job.name, self._holder, self._clock(), started + job.every
                )
        except UnavailableError as error:
            log.warning("job waits for the database", job=job.name, cause=str(error))
        except Exception:
            log.exception("job failed", job=job.name)
