import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.programs import eventually
from tidegauge.server import cores

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs two cores on Linux"
)
FLOODED = """
import os, sys, threading
from tidegauge.server import cores
from tidegauge.server.worker import Worker

cores.gather_during(flood := threading.Event())
for line in sys.stdin:
    if line.startswith("flood"):
        flood.set()
    else:
        print(Worker().call(os.getpid), flush=True)
"""


def test_threads_share_a_core_only_during_a_flood_and_a_new_worker_never_does():
    allowed, pipe = os.sched_getaffinity(0), subprocess.PIPE
    command = [sys.executable, "-c", FLOODED]
    with subprocess.Popen(command, 1, stdin=pipe, stdout=pipe, text=True) as service:

        def cores_in_use():
            threads = map(int, os.listdir(f"/proc/{service.pid}/task"))  # noqa: PTH208
            return set().union(*map(os.sched_getaffinity, threads))

        eventually(lambda: service.stdin.write("flood\n") and len(cores_in_use()) == 1)
        service.stdin.write("flood\nworker\n")
        assert os.sched_getaffinity(int(service.stdout.readline())) == allowed
        eventually(lambda: os.sched_getaffinity(service.pid) == allowed)


def test_only_the_thread_that_gives_way_loses_priority():
    before = os.nice(0)
    with ThreadPoolExecutor(1, initializer=cores.give_way) as helper:
        assert helper.submit(os.nice, 0).result() > before or before == 19
    assert os.nice(0) == before
