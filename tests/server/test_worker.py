import errno
import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.programs import eventually
from tests.support.service import serving
from tests.support.spans import llm, request
from tidegauge.clock import parse_duration
from tidegauge.errors import InputError, UnavailableError
from tidegauge.server.worker import Worker


@pytest.fixture
def worker():
    with closing(Worker()) as started:
        yield started


def test_calls_made_at_once_each_get_their_own_result(worker):
    sent = [bytes([number]) * number * 200_000 for number in range(1, 12)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda each: worker.call(bytes, each), sent)) == sent
    assert worker.call(os.getpid) != os.getpid()


def test_an_error_arrives_whole(worker):
    with pytest.raises(InputError) as there:
        worker.call(parse_duration, "soon")
    with pytest.raises(InputError) as here:
        parse_duration("soon")
    assert (str(there.value), there.value.code) == (str(here.value), here.value.code)


def test_a_worker_that_dies_is_an_outage_and_is_replaced(worker):
    with pytest.raises(UnavailableError, match="worker"):
        worker.call(os._exit, 1)
    assert worker.call(json.loads, "[1]") == [1]


def refusing(code):
    def refuse(*arguments, **more):
        raise OSError(code, os.strerror(code))

    return refuse


def test_a_worker_that_cannot_start_is_an_outage_until_it_can(worker, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr("subprocess.Popen", refusing(errno.EMFILE))
        with pytest.raises(UnavailableError, match="Too many open files"):
            worker.call(len, "")
    assert worker.call(len, "abc") == 3


def test_it_works_where_pipes_may_not_be_enlarged(worker, monkeypatch):
    monkeypatch.setattr("fcntl.fcntl", refusing(errno.EPERM))
    assert worker.call(bytes, bytes(2**21)) == bytes(2**21)


def test_a_call_that_comes_after_closing_is_an_outage_and_starts_no_worker(worker):
    worker.call(len, "")
    worker.close()
    with pytest.raises(UnavailableError, match="shutting down"):
        worker.call(len, "")


def test_it_does_not_outlive_a_killed_service(sqlite_url):
    def state(pid):
        stat = Path(f"/proc/{pid}/stat")
        return stat.read_text().rpartition(")")[2].split()[0] if stat.exists() else "gone"

    with serving("serve", "--database", sqlite_url) as service:
        service.http.post("/v1/traces", json=request(llm(1, None, prompt="long " * 10_000)))
        tasks = Path(f"/proc/{service.process.pid}/task")
        [child] = " ".join(each.read_text() for each in tasks.glob("*/children")).split()
        assert state(child) in "RS"
        service.process.kill()
        eventually(lambda: state(child) in ("gone", "Z"))


@pytest.mark.parametrize("body", [b"", bytes(2**23)], ids=["in the reply", "in the call"])
def test_a_worker_that_is_stuck_is_an_outage_and_is_replaced(body):
    with closing(Worker(deadline=3)) as worker:
        os.kill(stuck := worker.call(os.getpid), signal.SIGSTOP)
        with pytest.raises(UnavailableError, match="took over 3 s"):
            worker.call(len, body)
        assert worker.call(os.getpid) != stuck
