"""The jobs that a service runs."""

from functools import partial

from tidegauge.clock import HOUR, SECOND
from tidegauge.ingest import rejections
from tidegauge.jobs.runner import Job
from tidegauge.runtime import Runtime
from tidegauge.traces import catalog, rollups


def roster(runtime: Runtime) -> list[Job]:
    return [
        Job("settle", SECOND, partial(settle, runtime)),
        Job("compact", HOUR, partial(compact, runtime)),
    ]


def settle(runtime: Runtime) -> None:
    while runtime.database.transact(runtime.assembler.settle):
        pass


def compact(runtime: Runtime) -> None:
    """In small transactions, so that ingest never waits long."""
    with runtime.database.read() as connection:
        streams = catalog.streams(connection)
    runtime.database.transact(partial(rejections.forget_old, now=runtime.clock()))
    for app, environment in streams:
        step = partial(rollups.compact, app=app, environment=environment, now=runtime.clock())
        while runtime.database.transact(step):
            pass
