import asyncio
import threading

import pytest

from tidegauge.errors import UnavailableError
from tidegauge.store.database import Database
from tidegauge.store.writer import Writer


class Held:
    """A writer that is kept busy, so that what is submitted meanwhile forms one group."""

    def __init__(self, url):
        self.commits, self._busy, self._go = [], threading.Event(), threading.Event()
        self.writer = Writer(Database(url), self.commits.append, limit=5)
        self.writer.submit(self._wait, [None])
        self._busy.wait()

    def _wait(self, _connection, items):
        self._busy.set()
        self._go.wait()
        return items

    def finish(self):
        self._go.set()
        self.writer.close()


def invert(_connection, numbers):
    return [1 / number for number in numbers]


def test_waiting_writes_share_a_transaction_and_each_gets_its_own_results(sqlite_url):
    held = Held(sqlite_url)
    futures = [held.writer.submit(invert, numbers) for numbers in ([1, 2], [4])]
    assert not any(future.done() for future in futures)
    held.finish()
    assert [future.result() for future in futures] == [[1, 0.5], [0.25]]
    assert len(held.commits) == 2


def test_a_write_that_breaks_does_not_take_its_group_with_it(sqlite_url):
    held = Held(sqlite_url)
    broken, sound = held.writer.submit(invert, [0]), held.writer.submit(invert, [2])
    held.finish()
    assert isinstance(broken.exception(), ZeroDivisionError)
    assert sound.result() == [0.5]


def test_a_full_queue_refuses_at_once(sqlite_url):
    held = Held(sqlite_url)
    held.writer.submit(invert, [1] * 5)
    with pytest.raises(UnavailableError, match="full"):
        held.writer.submit(invert, [1])
    held.finish()


def test_a_batch_waits_for_the_next_while_more_are_being_checked(sqlite_url, monkeypatch):
    monkeypatch.setattr("tidegauge.store.writer._PATIENCE", 3600)
    commits, asked = [], threading.Event()
    writer = Writer(Database(sqlite_url), commits.append, 500, lambda: asked.set() or True)
    first = writer.submit(invert, [1] * 100)
    asked.wait()
    assert not first.done()
    assert writer.submit(invert, [2] * 100).result() == [0.5] * 100
    assert (first.result(), len(commits)) == ([1] * 100, 1)
    writer.close()


def test_a_batch_does_not_wait_for_ever_for_one_that_never_comes(sqlite_url):
    writer = Writer(Database(sqlite_url), lambda _: None, 500, lambda: True)
    assert writer.submit(invert, [2]).result(timeout=60) == [0.5]
    writer.close()


def test_chores_follow_the_answers_and_one_that_fails_stops_no_write(sqlite_url, monkeypatch):
    monkeypatch.setattr("tidegauge.store.writer._BETWEEN_CHORES", 2)
    answered, done_after = threading.Event(), []

    def chore():
        assert answered.wait(60)
        done_after.append(len(commits))
        raise UnavailableError("the disk is full")

    commits = []
    writer = Writer(Database(sqlite_url), commits.append, 500, chores=[chore])
    assert writer.submit(invert, [1, 2]).result(timeout=30) == [1, 0.5]
    answered.set()
    for _ in range(3):
        assert writer.submit(invert, [4]).result(timeout=30) == [0.25]
    writer.close()
    assert done_after == [1, 3]


def test_a_caller_that_hangs_up_spoils_nothing_of_its_group(sqlite_url):
    held, written = Held(sqlite_url), []

    def note(_connection, items):
        written.extend(items)
        return items

    async def two_callers():
        gone, staying = (asyncio.create_task(held.writer.write(note, [n])) for n in (1, 2))
        await asyncio.sleep(0)
        gone.cancel()
        held.finish()
        return await staying

    assert (asyncio.run(two_callers()), written) == ([2], [1, 2])


def test_a_stopped_database_gives_503_and_then_recovers(start, postgres):
    service = start(postgres.new_database())
    postgres.stop()
    try:
        reply = service.http.post("/api/v1/traces", json={"app": "desk"})
        assert (reply.status_code, reply.headers["retry-after"]) == (503, "1")
        assert service.http.get("/readyz").status_code == 503
        assert service.gauge("database_up") == [0]
    finally:
        postgres.start()
    assert service.send({"app": "desk"})["accepted"] == 1
