"""The jobs that a service runs."""

from collections.abc import Mapping
from functools import partial

from tidegauge.alerts import announcing
from tidegauge.alerts.messages import destination
from tidegauge.clock import HOUR, SECOND
from tidegauge.ingest import admission, indexing, refusals, rejections, repeats
from tidegauge.judges.judge import Scorer
from tidegauge.judges.shadow.job import Shadow, scorer_for
from tidegauge.ledger import catalog, rollups
from tidegauge.lifecycle.retention import expire
from tidegauge.outbox.delivery import Delivery
from tidegauge.revisits.undelivered import topic_of
from tidegauge.server.jobs.runner import Job
from tidegauge.server.runtime import Runtime


def scheduled_jobs(runtime: Runtime, scorers: Mapping[str, Scorer] = {}) -> list[Job]:
    """`scorers` stand in for the judges of those names."""
    settings = runtime.settings
    jobs = [
        Job("settle", SECOND, partial(settle, runtime)),
        Job("index", SECOND, partial(indexing.catch_up, runtime.database, settings)),
        Job("watch", 3 * SECOND, runtime.monitor.run),
        Job("compact", HOUR, partial(compact, runtime)),
    ]
    if any(plan.schedule for plan in settings.plans.values()):
        jobs.append(Job("draw", 2 * SECOND, runtime.planner.draw_due))
    for name, judge in settings.judges.items():
        if judge.app:
            scorer = scorers.get(name) or scorer_for(settings, name)
            shadow = Shadow(runtime.database, settings, runtime.clock, name, scorer)
            jobs.append(Job(f"judge:{name}", judge.interval, shadow.run))
    if settings.retention.content or settings.retention.traces:
        jobs.append(
            Job(
                "expire",
                HOUR,
                lambda: expire(runtime.database, settings.retention, runtime.clock()),
            )
        )
    if receivers := settings.receivers:
        to = map(destination, receivers)
        delivery = Delivery(runtime.database, to, runtime.clock, runtime.health.given_up, topic_of)
        jobs += [
            Job("deliver", SECOND, delivery.run),
            Job("remind", 30 * SECOND, partial(remind, runtime)),
        ]
    return jobs


def remind(runtime: Runtime) -> None:
    runtime.database.transact(
        partial(announcing.remind, settings=runtime.settings, now=runtime.clock())
    )


def settle(runtime: Runtime) -> None:
    while runtime.database.transact(runtime.assembler.settle):
        pass


def compact(runtime: Runtime) -> None:
    """In small transactions, so that ingest never waits long."""
    with runtime.database.read() as connection:
        streams = catalog.streams(connection)
    for kept in (rejections, refusals, repeats, admission):
        runtime.database.transact(partial(kept.forget_old, now=runtime.clock()))
    for app, environment in streams:
        step = partial(rollups.compact, app=app, environment=environment, now=runtime.clock())
        while runtime.database.transact(step):
            pass
