"""The report, for a person at a terminal."""

from tidegauge.cli.output import print_table, say
from tidegauge.ingest.rejections import Rejected
from tidegauge.judges.calibration import Calibration
from tidegauge.rates.definitions import OUTCOME_RATES
from tidegauge.rates.frame import Frame
from tidegauge.rates.suite import CaseResult
from tidegauge.rates.traffic import TrafficReading
from tidegauge.rates.usage import Breakdown
from tidegauge.revisits.results import Results
from tidegauge.stats.rate import Rate
from tidegauge.views.failures import FailureGroup
from tidegauge.views.matrix import Matrix
from tidegauge.views.report import AppReport
from tidegauge.vocabulary import Sign, Status
from tidegauge.wording import (
    DASH,
    WEIGHTS,
    amount,
    counts,
    dollars,
    in_full,
    interval,
    is_weighted,
    kappa,
    milliseconds,
    moment,
    share,
    span,
)


def print_app(report: AppReport) -> None:
    say(f"{report.app} ({report.environment})", "bold underline")
    for alert in report.alerts:
        say(f"FIRING {alert.kind}: {alert.summary}", "bold red")
    if report.traffic.frame.requests:
        _traffic(report.traffic)
        _failures(report.failures)
        _usage(report.usage)
        _heading("Feedback", report.feedback.frame)
        print_rates(report.feedback.rates)
        if unmatched := report.feedback.frame.unmatched:
            say(f"{unmatched:,} ratings, of any app, are still waiting for their trace.")
    elif report.last_request:
        _heading("Traffic", report.traffic.frame)
        say(f"No requests match. The latest ended at {moment(report.last_request)}.")
    for results in report.revisits:
        print_revisit(results)
    for reading in report.judges:
        _heading(f"Judge {reading.frame.judge}", reading.frame)
        print_rates(reading.rates)
        if reading.frame.removed:
            say("It was removed from the settings, and scores nothing now.")
        if outage := reading.frame.outage:
            say(f"It is not scoring, since {moment(outage.since)}: {outage.cause}")
        if reading.frame.budget_bound:
            say(f"The budget bound: {reading.frame.skipped_for_budget:,} were left out, at random.")
        if found := next((each.calibration for each in reading.frame.calibration), None):
            print_calibration(found)
        else:
            say("Uncalibrated: it has not been compared with people.")
    for matrix in report.suites:
        print_suite(matrix)
    if report.blind_spots:
        say("\nWhat these traces do not reveal", "bold")
    for spot in report.blind_spots:
        say(f"{spot.requests:>7,}  {spot.hides}.")
        say(f"{'':9}{spot.remedy}.", "dim")
    say()


def print_revisit(results: Results) -> None:
    frame, rates = results.reading.frame, results.reading.rates
    _heading(f"Revisit {frame.revisit} of plan {frame.plan}", frame)
    segments = {f"failure in {n}": rate for n, rate in results.failure_by_segment.items() if n}
    checks = {f"checks: {name}": rate for name, rate in results.checks.items()}
    signs = {f"failure with sign: {name}": rate for name, rate in results.failure_by_sign.items()}
    shown = rates | segments | signs | checks
    print_rates({name: rate for name, rate in shown.items() if rate.denominator})
    say()
    rows: list[list[object]] = [
        [side.frame, side.counts, in_full(side.rate), side.misses] for side in results.side_by_side
    ]
    print_table(["frame", "counts", "rate", "misses"], rows)
    if (both := results.reviewer_kappa).n:
        differ = f"they differ on {len(results.disagreements)} of {both.n}"
        say(f"Two reviewers: kappa {kappa(both.value, both.interval)}; {differ}.")


def print_calibration(found: Calibration) -> None:
    cases = "1 case" if found.n == 1 else f"{found.n:,} cases"
    say(f"{cases} with a human label; kappa {kappa(found.kappa, found.kappa_interval)}.")
    print_rates(found.rates)
    say()
    rows: list[list[object]] = [
        [f"human: {h}", *row.values()] for h, row in found.confusion.items()
    ]
    verdicts = next(iter(found.confusion.values()))
    print_table(["", *(f"judge: {each}" for each in verdicts)], rows, numbers_from=1)
    if found.left_out:
        say("Left out: " + ", ".join(f"{n:,} × {why}" for why, n in found.left_out.items()))


def print_rejections(rejections: list[Rejected]) -> None:
    say("Rejected in the last day", "bold")
    rows: list[list[object]] = [
        [moment(each.last_at), each.app or DASH, f"{each.items:,} × {each.kind}", each.detail]
        for each in rejections
    ]
    print_table(["latest", "app", "items", "cause"], rows)


def _heading(title: str, frame: Frame) -> None:
    gate = "may gate a release" if frame.gate_eligible else "never gates a release"
    say(f"\n{title}: {moment(frame.start)} to {moment(frame.end)}", "bold")
    say(f"{frame.population}; selection: {frame.selection.replace('_', ' ')}; {gate}.", "dim")


def print_rates(rates: dict[str, Rate]) -> None:
    rows: list[list[object]] = [
        [name, share(rate), counts(rate), interval(rate), span(rate.worst_case)]
        for name, rate in rates.items()
    ]
    print_table(["", "rate", "counts", "95% interval", "worst case"], rows, numbers_from=1)
    if any(map(is_weighted, rates.values())):
        say(WEIGHTS, "dim")


def _traffic(reading: TrafficReading) -> None:
    frame, rates = reading.frame, reading.rates
    _heading("Traffic", frame)
    if frame.weights.keys() != {"none"}:
        say(f"{frame.requests:,} sampled requests stand for {amount(frame.estimated_requests)}.")
    failures = (f"failure.{layer}" for layer in reading.layers)
    shown = [*OUTCOME_RATES.values(), "empty_retrieval", *failures, *(sign.rate for sign in Sign)]
    print_rates({name: rates[name] for name in shown})
    say()
    rows: list[list[object]] = [
        [layer, *map(amount, statuses.values()), amount(rates[f"first_failure.{layer}"].numerator)]
        for layer, statuses in reading.layers.items()
    ]
    print_table(["", *(s.replace("_", " ") for s in Status), "failed first"], rows, numbers_from=1)
    latency = ", ".join(f"{name} {amount(ms)}" for name, ms in reading.latency_ms.items())
    tokens = ", ".join(f"{amount(each.total)} {side}" for side, each in reading.tokens.items())
    say(f"\nLatency in ms: {latency}. Tokens: {tokens}.")


def _usage(usage: Breakdown) -> None:
    kinds = {"layer": usage.layers, "model": usage.models, "tool": usage.tools}
    rows: list[list[object]] = [
        [
            f"{kind} {row.key or '(not named)'}",
            *map(amount, (row.calls, row.input_tokens, row.output_tokens, row.unpriced_calls)),
            dollars(row.cost),
            *map(milliseconds, row.latency_ms.values()),
        ]
        for kind, some in kinds.items()
        for row in some[:10]
    ]
    if rows:
        say("\nTime and money", "bold")
        headings = ["", "calls", "tokens in", "tokens out", "unpriced", "cost", "p50", "p95"]
        print_table(headings, rows, numbers_from=1)
        spend = usage.spend
        say(
            f"Cost {dollars(spend.cost)}, of which {dollars(spend.cost_of_failed)} on failed"
            f" requests; {dollars(spend.cost_per_answered)} for each answered request."
        )


def _failures(groups: list[FailureGroup]) -> None:
    if groups:
        say("\nFailures, by the layer that failed first", "bold")
    for group in groups:
        owner = f" (owner: {group.owner})" if group.owner else ""
        say(f"{group.requests:>7,}  {group.layer}: {group.reason}{owner}. {group.meaning}.")
        for example in group.examples:
            say(f"{'':9}{example.trace_id}  {' '.join(example.evidence.split())}", "dim")


def print_suite(matrix: Matrix) -> None:
    say(f"\nSuite {matrix.suite}", "bold")
    say("Fixed cases, each as good as its worst repeat; no interval; may gate a release.", "dim")
    frames = [reading.frame for reading in matrix.versions]
    names = [f"{f.version or 'no version'}{f' (run {f.run})' if f.run else ''}" for f in frames]
    rows: list[list[object]] = [[case, *map(_cell, each)] for case, each in matrix.cases.items()]
    for name in ("success", "answer_accuracy"):
        rows.append([f"= {name}", *(in_full(reading.rates[name]) for reading in matrix.versions)])
    print_table(["case", *names], rows)
    for rerun in matrix.rerun:
        where = f"{rerun.layer} in {rerun.version}" if rerun.version else rerun.layer
        owner = f" (owner: {rerun.owner})" if rerun.owner else ""
        others = f"; then, as they use it too, {', '.join(rerun.also_affected)}"
        first = ", ".join(rerun.failed)
        say(
            f"After repairing {where}{owner}, rerun {first}{others if rerun.also_affected else ''}."
        )


def _cell(result: CaseResult | None) -> str:
    if result is None:
        return f"{DASH} sent nothing"
    repeats = f" ({result.passed}/{result.repeats} passed)" if result.repeats > 1 else ""
    if result.status is Status.PASS:
        return f"pass{repeats}"
    verdict = f"FAIL at {result.first_failure}" if result.first_failure else result.status
    return f"{verdict}: {', '.join(result.reasons)}{repeats} [{result.trace_id}]"
