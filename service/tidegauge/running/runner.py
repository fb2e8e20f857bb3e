"""A run from its first call to its verdict."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tidegauge.gate.decision import Decision
from tidegauge.rates.suite import CaseResult
from tidegauge.running.book import RunBook
from tidegauge.running.calls import Caller
from tidegauge.running.sender import Sender, patiently
from tidegauge.views.runs import RunResult, StartedRun
from tidegauge.vocabulary import Layer, Status

_POLL = 0.3  # Seconds.


@dataclass(frozen=True)
class Verdict(RunResult):
    """`flaky` cases passed in some of their repeats only."""

    app: str
    suite: str
    decision: Decision
    interrupted: bool
    flaky: list[str]

    def having(self, status: Status) -> list[CaseResult]:
        return [case for case in self.cases if case.status is status]

    def cause(self, case: CaseResult) -> str:
        """The layer and reasons of a case that did not pass."""
        layer = case.first_failure or Layer.END_TO_END
        return f"{layer}: {', '.join(case.reasons) or 'nothing shows whether it succeeded'}"


def make_calls(
    book: RunBook,
    started: StartedRun,
    caller: Caller,
    interrupted: Callable[[], bool],
    advance: Callable[[int], None],
) -> None:
    """Every call that finished is recorded by the time that this returns."""
    with Sender(partial(book.record, started.run)) as sender:
        for result in caller.results(started.calls, lambda: interrupted() or sender.has_given_up):
            sender.add(result)
            advance(1)


def settled(
    book: RunBook, started: StartedRun, seconds: float, interrupted: Callable[[], bool]
) -> RunResult:
    """The result once the app's spans have come, which it exports in batches, seconds late."""
    deadline, read = time.monotonic() + seconds, partial(book.result, started.run)
    result = patiently(read)
    all_passed = all(case.status is Status.PASS for case in result.cases)
    if all_passed and not (started.instrumented or result.traced):
        return result
    while (left := deadline - time.monotonic()) > 0 and not interrupted():
        time.sleep(min(_POLL, left))
        before, result = result, patiently(read)
        is_whole = result.traced >= result.finished and not result.rootless
        if is_whole and result.spans == before.spans:
            break
    return result


def verdict_of(app: str, suite: str, result: RunResult, *, interrupted: bool) -> Verdict:
    statuses = {case.status for case in result.cases}
    if Status.FAIL in statuses:
        decision = Decision.FAIL
    elif interrupted or result.missing or statuses - {Status.PASS}:
        decision = Decision.INCONCLUSIVE
    else:
        decision = Decision.PASS
    flaky = [case.case for case in result.cases if 0 < case.passed < case.repeats]
    return Verdict(
        **vars(result),
        app=app,
        suite=suite,
        decision=decision,
        interrupted=interrupted,
        flaky=flaky,
    )
