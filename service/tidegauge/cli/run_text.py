"""A run's verdict, for a terminal."""

from collections.abc import Sized

from tidegauge.cli.output import say
from tidegauge.rates.suite import CaseResult
from tidegauge.running.runner import Verdict
from tidegauge.vocabulary import Status

_NAMES_SHOWN = 20


def print_verdict(verdict: Verdict) -> None:
    say(f"{verdict.app}, suite {verdict.suite}, version {verdict.version}, run {verdict.run}\n")
    failed, undecided = verdict.having(Status.FAIL), verdict.having(Status.UNVERIFIED)
    for case in failed:
        _print_case(verdict, case, "FAILED", "red")
    for case in undecided:
        _print_case(verdict, case, "UNDECIDED", "yellow")
    _print_names("Missing", verdict.missing)
    _print_names("Flaky", verdict.flaky)
    _print_names(f"Fixed since {verdict.previous}", verdict.fixed)
    _print_names(f"Broken since {verdict.previous}", verdict.broken)
    if verdict.interrupted:
        say("Interrupted. The calls that had finished are recorded.")
    if verdict.partial:
        tried = "Only failed cases were tried" if verdict.cases else "No case was tried again"
        say(f"{tried}. A gate needs a run without --failed.")
    others: dict[str, Sized] = {
        "failed": failed,
        "undecided": undecided,
        "missing": verdict.missing,
    }
    counts = "".join(f", {len(cases):,} {word}" for word, cases in others.items() if cases)
    say(f"{verdict.decision.upper()}: {len(verdict.having(Status.PASS)):,} passed{counts}", "bold")


def warn_of_absent_spans(verdict: Verdict, seconds: float) -> None:
    say(
        f"warning: {verdict.app} is instrumented, but {verdict.finished - verdict.traced:,} of"
        f" {verdict.finished:,} calls had no spans after {seconds:g} s, so only their replies were"
        " checked. Have the app continue the traceparent and export to this service, or raise"
        " --wait.",
        stderr=True,
    )


def _print_case(verdict: Verdict, case: CaseResult, word: str, colour: str) -> None:
    repeats = f" (passed {case.passed} of {case.repeats})" if case.repeats > 1 else ""
    say(f"{word} {_one_line(case.case)}  {verdict.cause(case)}{repeats}", colour)
    if evidence := verdict.evidence.get(case.case):
        say(f"  {_one_line(evidence)}")
    say(f"  trace {case.trace_id}\n", "dim")


def _print_names(title: str, names: list[str]) -> None:
    if names:
        more = f" and {len(names) - _NAMES_SHOWN:,} more" if names[_NAMES_SHOWN:] else ""
        say(_one_line(f"{title}: {', '.join(names[:_NAMES_SHOWN])}{more}"))


def _one_line(text: str) -> str:
    """A line of its own could pass for a verdict, or for a command to a CI system."""
    return " ".join(text.splitlines())
