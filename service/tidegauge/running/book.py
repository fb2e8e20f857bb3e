"""Where the runs of one suite are kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from tidegauge.clock import Clock
from tidegauge.config import Settings
from tidegauge.ingest.runs import Result, RunRequest
from tidegauge.store.database import Database
from tidegauge.views.runs import RunResult, StartedRun, record_results, run_result, start_run


class RunBook(Protocol):
    def start(self, request: RunRequest) -> StartedRun: ...

    def record(self, run: str, results: Sequence[Result]) -> None:
        """Safe to repeat."""

    def result(self, run: str) -> RunResult: ...


@dataclass(frozen=True)
class DatabaseBook:
    app: str
    suite: str
    database: Database
    settings: Settings
    clock: Clock

    def start(self, request: RunRequest) -> StartedRun:
        return self.database.transact(
            lambda db: start_run(db, self.app, self.suite, request, self.settings, self.clock)
        )

    def record(self, run: str, results: Sequence[Result]) -> None:
        self.database.transact(
            lambda db: record_results(
                db, self.app, self.suite, run, results, self.settings, self.clock
            )
        )

    def result(self, run: str) -> RunResult:
        with self.database.read() as connection:
            return run_result(connection, self.app, self.suite, run)
