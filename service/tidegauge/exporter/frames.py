"""The gauges of each frame, for one app in one environment."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from tidegauge.clock import Window, parse_duration
from tidegauge.exporter.sheet import Labels, Sheet
from tidegauge.rates import feedback, suite, traffic
from tidegauge.rates.definitions import OUTCOME_RATES, rate, status_counts, total
from tidegauge.rates.frame import GATE_ELIGIBLE
from tidegauge.traces.catalog import Release
from tidegauge.traces.measures import (
    LATENCIES,
    PATTERNS,
    RATINGS,
    TOKENS,
)
from tidegauge.traces.totals import Patterns, Scope, merge, totals, totals_by
from tidegauge.vocabulary import FrameKind, Layer, Sign

WINDOWS = {name: parse_duration(name) for name in ("5m", "1h", "24h")}
VERSION_LIMIT = 3
NAME_LIMIT = 10  # Of suites, of plans and of judges, for one app.


def labels_of(scope: Scope, frame: FrameKind, **more: str) -> Labels:
    return {"app": scope.app, "environment": scope.environment, "frame": frame.value, **more}


def describe_frame(sheet: Sheet, scope: Scope, frame: FrameKind, selection: str) -> None:
    eligible = str(frame in GATE_ELIGIBLE).lower()
    sheet.gauge(
        "frame_info", 1, labels_of(scope, frame, selection=selection, gate_eligible=eligible)
    )


def live_gauges(
    sheet: Sheet, connection: Connection, scope: Scope, releases: Sequence[Release], now: datetime
) -> None:
    describe_frame(sheet, scope, FrameKind.TRAFFIC, traffic.SELECTION)
    describe_frame(sheet, scope, FrameKind.FEEDBACK, feedback.SELECTION)
    last = releases[0].last_seen.timestamp()
    sheet.gauge("last_trace_timestamp_seconds", last, labels_of(scope, FrameKind.TRAFFIC))
    versions = [release.version for release in releases if release.version][:VERSION_LIMIT]
    for name, length in WINDOWS.items():
        window = Window.trailing(length, now)
        by_version = totals_by(connection, scope, window, PATTERNS, "version")
        patterns = merge(by_version.values())
        labels = labels_of(scope, FrameKind.TRAFFIC, window=name)
        traffic_gauges(sheet, patterns, labels)
        for version in versions:
            for layer in Layer:
                found = rate(f"failure.{layer}", by_version.get((version,), {}))
                sheet.ratio("version_failure", found, labels | {"version": version, "layer": layer})
        if not patterns:
            continue
        _cost_gauges(sheet, connection, scope, window, labels)
        ratings = totals(connection, scope, window, RATINGS)
        for kind, found in feedback.feedback_rates(patterns, ratings).items():
            sheet.ratio(
                f"feedback_{kind}", found, labels_of(scope, FrameKind.FEEDBACK, window=name)
            )


def traffic_gauges(sheet: Sheet, patterns: Patterns, labels: Labels) -> None:
    sheet.gauge("requests", total(patterns.values()).n, labels)
    if not patterns:
        return
    for outcome, name in OUTCOME_RATES.items():
        sheet.ratio("outcome", rate(name, patterns), labels | {"outcome": outcome})
    sheet.ratio("empty_retrieval", rate("empty_retrieval", patterns), labels)
    for sign in Sign:
        sheet.ratio("sign", rate(sign.rate, patterns), labels | {"sign": sign, "layer": sign.layer})
    for layer, counts in status_counts(patterns).items():
        of_layer = labels | {"layer": layer}
        for status, count in counts.items():
            sheet.gauge("layer_requests", count, of_layer | {"status": status})
        sheet.ratio("layer_failure", rate(f"failure.{layer}", patterns), of_layer)
        sheet.ratio("layer_unverified", rate(f"unverified.{layer}", patterns), of_layer)
        sheet.ratio("first_failure", rate(f"first_failure.{layer}", patterns), of_layer)


def _cost_gauges(
    sheet: Sheet, connection: Connection, scope: Scope, window: Window, labels: Labels
) -> None:
    for name, ms in traffic.latencies(totals(connection, scope, window, LATENCIES)).items():
        sheet.gauge("latency_seconds", ms and ms / 1000, labels | {"percentile": name[1:]})
    tokens = traffic.token_counts(totals(connection, scope, window, TOKENS))
    for side, count in tokens.items():
        sheet.gauge("tokens", count.total, labels | {"direction": side})


def suite_gauges(
    sheet: Sheet, connection: Connection, scope: Scope, releases: Sequence[Release]
) -> None:
    describe_frame(sheet, scope, FrameKind.SUITE, suite.SELECTION)
    versions: dict[str, list[str]] = {}
    for release in releases:
        versions.setdefault(release.suite, []).append(release.version)
    for name in list(versions)[:NAME_LIMIT]:
        for version in versions[name][:VERSION_LIMIT]:
            reading = suite.read_suite(connection, replace(scope, version=version), name)
            labels = labels_of(scope, FrameKind.SUITE, suite=name, version=version)
            sheet.ratio("suite_success", reading.rates["success"], labels)
            sheet.ratio("suite_answer_accuracy", reading.rates["answer_accuracy"], labels)
            sheet.gauge("suite_missing_cases", reading.frame.missing, labels)
            for layer in Layer:
                found = reading.rates[f"first_failure.{layer}"]
                sheet.ratio("suite_first_failure", found, labels | {"layer": layer})
