"""The gauges of each frame, for one app in one environment."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from tidegauge.ledger.catalog import Release
from tidegauge.ledger.measures import PATTERNS, RATINGS
from tidegauge.ledger.totals import Measured, Patterns, Scope, merge, totals_by
from tidegauge.rates import feedback, suite, traffic
from tidegauge.rates.definitions import OUTCOME_RATES, rate, status_counts, total
from tidegauge.rates.frame import GATE_ELIGIBLE
from tidegauge.server.exporter.gauges import Gauges, Labels
from tidegauge.server.exporter.snapshot import Snapshot
from tidegauge.server.exporter.usage import USAGE, usage_gauges
from tidegauge.store.stamps import Subject, Topic
from tidegauge.vocabulary import FrameKind, Layer, Sign

VERSION_LIMIT = 3
NAME_LIMIT = 10  # Of suites, of plans and of judges, for one app.


def labels_of(frame: FrameKind, **more: str) -> Labels:
    return {"frame": frame.value, **more}


def describe_frame(gauges: Gauges, frame: FrameKind, selection: str) -> None:
    eligible = str(frame in GATE_ELIGIBLE).lower()
    gauges.gauge("frame_info", 1, labels_of(frame, selection=selection, gate_eligible=eligible))


def live_gauges(
    gauges: Gauges, snapshot: Snapshot, scope: Scope, releases: Sequence[Release]
) -> None:
    describe_frame(gauges, FrameKind.TRAFFIC, traffic.SELECTION)
    describe_frame(gauges, FrameKind.FEEDBACK, feedback.SELECTION)
    last = releases[0].last_seen.timestamp()
    gauges.gauge("last_trace_timestamp_seconds", last, labels_of(FrameKind.TRAFFIC))
    versions = [release.version for release in releases if release.version][:VERSION_LIMIT]
    for name, window in snapshot.windows.items():
        basis = snapshot.traffic_basis(scope, [window]), versions
        snapshot.add(scope, name, basis, partial(_window_gauges, snapshot, scope, name, versions))


def _window_gauges(
    snapshot: Snapshot, scope: Scope, name: str, versions: Sequence[str], gauges: Gauges
) -> None:
    connection, window = snapshot.connection, snapshot.to_read(scope, snapshot.windows[name])
    by_version = totals_by(connection, scope, window, PATTERNS, "version")
    patterns, labels = merge(by_version.values()), labels_of(FrameKind.TRAFFIC, window=name)
    traffic_gauges(gauges, patterns, labels)
    if not patterns:
        return
    for version in versions:
        for layer in Layer:
            found = rate(f"failure.{layer}", by_version.get((version,), {}))
            gauges.ratio("version_failure", found, labels | {"version": version, "layer": layer})
    measured = Measured(connection, scope, window, RATINGS, *USAGE)
    usage_gauges(gauges, patterns, measured, labels)
    for kind, found in feedback.feedback_rates(patterns, measured[RATINGS]).items():
        gauges.ratio(f"feedback_{kind}", found, labels_of(FrameKind.FEEDBACK, window=name))


def traffic_gauges(gauges: Gauges, patterns: Patterns, labels: Labels) -> None:
    gauges.gauge("requests", total(patterns.values()).n, labels)
    if not patterns:
        return
    for outcome, name in OUTCOME_RATES.items():
        gauges.ratio("outcome", rate(name, patterns), labels | {"outcome": outcome})
    gauges.ratio("empty_retrieval", rate("empty_retrieval", patterns), labels)
    for sign in Sign:
        gauges.ratio(
            "sign", rate(sign.rate, patterns), labels | {"sign": sign, "layer": sign.layer}
        )
    for layer, counts in status_counts(patterns).items():
        of_layer = labels | {"layer": layer}
        for status, count in counts.items():
            gauges.gauge("layer_requests", count, of_layer | {"status": status})
        gauges.ratio("layer_failure", rate(f"failure.{layer}", patterns), of_layer)
        gauges.ratio("layer_unverified", rate(f"unverified.{layer}", patterns), of_layer)
        gauges.ratio("first_failure", rate(f"first_failure.{layer}", patterns), of_layer)


def suite_gauges(
    gauges: Gauges, snapshot: Snapshot, scope: Scope, releases: Sequence[Release]
) -> None:
    describe_frame(gauges, FrameKind.SUITE, suite.SELECTION)
    versions: dict[str, list[str]] = {}
    for release in releases:
        versions.setdefault(release.suite, []).append(release.version)
    for name in list(versions)[:NAME_LIMIT]:
        stamp = snapshot.stamps.get(Subject(Topic.SUITE, scope.app, name))
        for version in versions[name][:VERSION_LIMIT]:
            write = partial(_run_gauges, snapshot.connection, scope, name, version)
            snapshot.add(scope, (FrameKind.SUITE, name, version), stamp, write)


def _run_gauges(
    connection: Connection, scope: Scope, name: str, version: str, gauges: Gauges
) -> None:
    reading = suite.read_suite(connection, replace(scope, version=version), name)
    labels = labels_of(FrameKind.SUITE, suite=name, version=version)
    gauges.ratio("suite_success", reading.rates["success"], labels)
    gauges.ratio("suite_answer_accuracy", reading.rates["answer_accuracy"], labels)
    gauges.gauge("suite_missing_cases", reading.frame.missing, labels)
    for layer in Layer:
        found = reading.rates[f"first_failure.{layer}"]
        gauges.ratio("suite_first_failure", found, labels | {"layer": layer})
