"""A suite's cases against the versions that ran it, and what to run again after a repair."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import Connection

from tidegauge.config import AppSettings
from tidegauge.ledger import catalog
from tidegauge.ledger.totals import Scope
from tidegauge.rates.suite import CaseResult, SuiteReading, read_suite
from tidegauge.rates.suite_runs import whole_runs
from tidegauge.suites.revisions import runs_of
from tidegauge.vocabulary import Layer, Status

VERSIONS_A_PAGE = 6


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


class Standing(StrEnum):
    """How a case fared in one run, the worst first."""

    FAILING = "failing"
    FLAKY = "flaky"  # Some of its repeats passed, and one failed.
    MISSING = "missing"
    UNDECIDED = "undecided"
    PASSING = "passing"
    ABSENT = "absent"  # It was not one of that run's cases.


class Cell(NamedTuple):
    result: CaseResult | None
    standing: Standing


def versions_of(connection: Connection, scope: Scope, suite: str) -> list[str]:
    """Those that ran it or began to, the latest to do so for the first time last."""
    seen = catalog.known(connection, scope.app, scope.environment)
    begun = runs_of(connection, scope.app, suite, environment=scope.environment)
    starts = [(each.first_seen, each.version) for each in seen if each.suite == suite]
    starts += [(run.started_at, run.key.version) for run in begun]
    return list(dict.fromkeys(v for _, v in sorted(starts) if scope.version in (None, v)))


def read_matrix(
    connection: Connection,
    scope: Scope,
    suite: str,
    app: AppSettings,
    run: str | None = None,
    skip: int = 0,
) -> Matrix:
    """The latest run of each of the versions that ran last, less `skip`; the oldest first."""
    versions = versions_of(connection, scope, suite)
    by_last_run = [version for version, _ in whole_runs(connection, scope, suite)]
    latest = [v for v in dict.fromkeys([*by_last_run, *reversed(versions)]) if v in versions]
    readings = [
        read_suite(connection, replace(scope, version=version, segment=None), suite, run)
        for version in sorted(latest[skip : skip + VERSIONS_A_PAGE], key=versions.index)
    ]
    results = [{result.case: result for result in reading.cases} for reading in readings]
    names = {name for each in readings for name in each.frame.missing_cases}.union(*results)
    cases = {name: [each.get(name) for each in results] for name in sorted(names)}
    return Matrix(suite, readings, cases, [r for each in readings for r in _reruns(each, app)])


def worst_first(matrix: Matrix) -> list[tuple[str, list[Cell]]]:
    """Each case with its cells, in the order of how it fared in the newest version."""
    missing = [set(reading.frame.missing_cases) for reading in matrix.versions]
    rows = [
        (case, [Cell(r, _standing(r, case in m)) for r, m in zip(results, missing, strict=True)])
        for case, results in matrix.cases.items()
    ]
    return sorted(rows, key=lambda row: list(Standing).index(row[1][-1].standing))


def _standing(result: CaseResult | None, is_missing: bool) -> Standing:
    if result is None:
        return Standing.MISSING if is_missing else Standing.ABSENT
    if result.status is Status.FAIL:
        return Standing.FLAKY if result.passed else Standing.FAILING
    return Standing.PASSING if result.status is Status.PASS else Standing.UNDECIDED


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
