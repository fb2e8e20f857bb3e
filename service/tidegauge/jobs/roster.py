"""The jobs that a service runs."""

from functools import partial

from tidegauge.clock import HOUR
from tidegauge.jobs.runner import Job
from tidegauge.runtime import Runtime
from tidegauge.traces import catalog, rollups


def roster(runtime: Runtime) -> list[Job]:
    return [Job("compact", HOUR, partial(compact, runtime))]


def compact(runtime: Runtime) -> None:
    """In small transactions, so that ingest never waits long."""
    with runtime.database.read() as connection:
        streams = catalog.streams(connection)
    for app, environment in streams:
        step = partial(rollups.compact, app=app, environment=environment, now=runtime.clock())
        while runtime.database.transact(step):
            pass
