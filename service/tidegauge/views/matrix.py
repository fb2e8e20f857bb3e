"""A suite's cases against the versions that ran it, and what to run again after a repair."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection

from tidegauge.config import AppSettings
from tidegauge.ledger import catalog
from tidegauge.ledger.totals import Scope
from tidegauge.rates.suite import CaseResult, SuiteReading, read_suite
from tidegauge.vocabulary import Layer, Status

_VERSIONS_SHOWN = 6


@dataclass(frozen=True)
class Rerun:
    """After repairing `layer` in `version`: the cases that it broke, and those it could break."""

    version: str | None
    layer: Layer
    owner: str | None
    failed: list[str]
    also_affected: list[str]


@dataclass(frozen=True)
class Matrix:
    """`cases[case][i]` is the result under `versions[i]`; null where that run sent nothing."""

    suite: str
    versions: list[SuiteReading]
    cases: dict[str, list[CaseResult | None]]
    rerun: list[Rerun]


def read_matrix(
    connection: Connection, scope: Scope, suite: str, app: AppSettings, run: str | None = None
) -> Matrix:
    """The latest run of each of the latest versions, the oldest version first."""
    releases = [
        release
        for release in catalog.known(connection, scope.app, scope.environment)
        if release.suite == suite and scope.version in (None, release.version)
    ]
    shown = sorted(releases[:_VERSIONS_SHOWN], key=lambda release: release.first_seen)
    readings = [
        read_suite(connection, replace(scope, version=release.version, segment=None), suite, run)
        for release in shown
    ]
    results = [{result.case: result for result in reading.cases} for reading in readings]
    names = {name for each in readings for name in each.frame.missing_cases}.union(*results)
    cases = {name: [each.get(name) for each in results] for name in sorted(names)}
    return Matrix(suite, readings, cases, [r for each in readings for r in _reruns(each, app)])


def _reruns(reading: SuiteReading, app: AppSettings) -> list[Rerun]:
    reruns = []
    for layer in Layer:
        if failed := [each.case for each in reading.cases if each.first_failure is layer]:
            uses_layer = (r for r in reading.cases if r.layers[layer] is not Status.NOT_OBSERVED)
            others = [each.case for each in uses_layer if each.first_failure is not layer]
            reruns.append(
                Rerun(reading.frame.version, layer, app.owners.get(layer), failed, others)
            )
    return reruns
