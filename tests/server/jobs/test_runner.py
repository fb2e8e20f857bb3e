from tidegauge.clock import DAY
from tidegauge.server.jobs.runner import Job, Runner
from tidegauge.store.database import Database


def tick(*runners):
    for runner in runners:
        runner.tick()
    for runner in runners:
        runner.wait()


def test_a_due_job_runs_once_among_replicas_and_restarts(database_url, clock):
    runs = []
    jobs = [Job("weekly", 7 * DAY, lambda: runs.append(clock()))]
    database = Database(database_url)
    for _ in range(8):
        tick(Runner(database, jobs, clock), Runner(database, jobs, clock))
        clock.advance(days=1)
    database.close()
    assert [run - runs[0] for run in runs] == [0 * DAY, 7 * DAY]


def test_a_job_whose_holder_failed_is_taken_over_when_the_lease_ends(database_url, clock):
    runs, database = [], Database(database_url)
    tick(Runner(database, [Job("daily", DAY, lambda: 1 / 0)], clock))
    successor = Runner(database, [Job("daily", DAY, lambda: runs.append(1))], clock)
    tick(successor)
    assert runs == []
    clock.advance(seconds=11)
    tick(successor)
    database.close()
    assert runs == [1]
