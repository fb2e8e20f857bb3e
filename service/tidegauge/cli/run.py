"""`run`."""

import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import typer
from pydantic import BaseModel

from tidegauge.cli.gate import EXIT
from tidegauge.cli.options import AsJson, ConfigFile, DatabaseUrl, runtime_from
from tidegauge.cli.output import print_json, progress
from tidegauge.cli.remote import Remote, Url
from tidegauge.cli.run_text import print_verdict, warn_of_absent_spans
from tidegauge.cli.source import chosen_service
from tidegauge.errors import InputError
from tidegauge.ingest.runs import Result, RunRequest
from tidegauge.running.book import DatabaseBook, RunBook
from tidegauge.running.calls import Caller
from tidegauge.running.junit import junit_xml
from tidegauge.running.runner import make_calls, settled, verdict_of
from tidegauge.running.targets import find_target
from tidegauge.suites.files import read_suite_file
from tidegauge.traces.fields import Name
from tidegauge.views.runs import RunResult, StartedRun

_DAY = 86_400

commands = typer.Typer()


@commands.command()
def run(
    context: typer.Context,
    app: Annotated[str, typer.Option(help="The app that the suite tests.")],
    suite: Annotated[str, typer.Option(help="A stored suite, or a .jsonl, .csv or .tsv file.")],
    version: Annotated[str, typer.Option(help="The version of the app under test.")],
    target: Annotated[str, typer.Option(help="A URL to post each case to, or module:function.")],
    environment: Annotated[str | None, typer.Option(help="Where to file the run.")] = None,
    repeats: Annotated[int, typer.Option(min=1, max=100, help="Calls for each case.")] = 1,
    concurrency: Annotated[int, typer.Option(min=1, max=256, help="Calls at once.")] = 4,
    timeout: Annotated[float, typer.Option(min=0.001, max=_DAY, help="Seconds for a call.")] = 60,
    wait: Annotated[float, typer.Option(min=0, max=_DAY, help="Seconds for late spans.")] = 7,
    failed: Annotated[
        bool, typer.Option("--failed", help="Only the cases that did not pass last time.")
    ] = False,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write JUnit XML here.")
    ] = None,
    url: Url = None,
    database: DatabaseUrl = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Call an app with a suite's cases. Exits 0 if all pass, 1 if any fails, 3 if undecided."""
    suite, cases = _name_and_cases(suite)
    names = _Names(app=app, suite=suite)
    request = RunRequest(
        version=version, environment=environment, repeats=repeats, failed=failed, cases=cases
    )
    if junit:
        junit = junit.absolute()  # A function may change the working directory.
        _write(junit, "")  # A bad path shows before the calls are paid for.
    book = _book(names, chosen_service(context, url, database, config), database, config)
    with redirect_stdout(sys.stderr):  # What a function prints is no part of the result.
        caller = Caller(find_target(target), concurrency, timeout)
        started = book.start(request)
        with _interruptions() as interrupted:
            with progress("Running", len(started.calls)) as advance:
                make_calls(book, started, caller, interrupted, advance)
            caller.target.flush(wait)
            result = settled(book, started, wait if caller.reached else 0, interrupted)
    verdict = verdict_of(names.app, names.suite, result, interrupted=interrupted())
    expects_spans = caller.reached and (started.instrumented or verdict.traced)
    if expects_spans and verdict.traced < verdict.finished and not verdict.interrupted:
        warn_of_absent_spans(verdict, wait)
    (print_json if as_json else print_verdict)(verdict)
    if junit:
        _write(junit, junit_xml(verdict))
    if caller.left_some:  # Python would wait for any thread pool that such a call is stuck in.
        sys.stdout.flush()
        os._exit(EXIT[verdict.decision])
    raise typer.Exit(EXIT[verdict.decision])


class _Names(BaseModel):
    app: Name
    suite: Name


@dataclass(frozen=True)
class _ServiceBook:
    app: str
    suite: str
    remote: Remote

    def start(self, request: RunRequest) -> StartedRun:
        return self.remote.post(self._runs, StartedRun, request, app=self.app)

    def record(self, run: str, results: Sequence[Result]) -> None:
        self.remote.post(f"{self._runs}/{run}/results", dict, results, app=self.app)

    def result(self, run: str) -> RunResult:
        return self.remote.get(f"{self._runs}/{run}", RunResult, app=self.app)

    @property
    def _runs(self) -> str:
        return f"suites/{quote(self.suite, safe='')}/runs"


def _book(
    names: _Names, service: Remote | None, database: str | None, config: Path | None
) -> RunBook:
    if service:
        return _ServiceBook(names.app, names.suite, service)
    runtime = runtime_from(config, database)
    return DatabaseBook(names.app, names.suite, runtime.database, runtime.settings, runtime.clock)


def _name_and_cases(suite: str) -> tuple[str, list[dict[str, Any]] | None]:
    path = Path(suite)
    is_file = path.suffix.lower() in (".jsonl", ".csv", ".tsv")
    return (path.stem, read_suite_file(path)) if is_file else (suite, None)


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}", "unwritable_file") from None


@contextmanager
def _interruptions() -> Iterator[Callable[[], bool]]:
    """Ctrl-C and SIGTERM only ask to stop, however often they come, so no result is lost."""
    received: list[int] = []
    before = {
        each: signal.signal(each, lambda number, _frame: received.append(number))
        for each in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield lambda: bool(received)
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
