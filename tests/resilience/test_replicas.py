"""Two real processes on one PostgreSQL database."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.models import verdict
from tests.support.programs import eventually
from tests.support.receiver import receiving
from tests.support.samples import answer, counts
from tests.support.service import serving
from tests.support.spans import llm, request, span

SETTINGS = """
app = "desk"
sample_rate = 1
concurrency = 1
interval = "1s"

[[notify]]
kind = "webhook"
url = "{hook}"
"""


@pytest.fixture
def hook():
    with receiving() as server:
        yield server


@pytest.fixture
def replica(postgres, tmp_path, model, hook):
    config, url = tmp_path / "tidegauge.toml", postgres.new_database()
    config.write_text(model.toml + SETTINGS.format(hook=hook.url))
    with ExitStack() as stack:

        def another():
            return stack.enter_context(serving("serve", "--database", url, "--config", config))

        another.url = url
        yield another


def judged(service):
    return service.rates(frame="judge", judge="j")["pass"]["denominator"]


def spans_of(number):
    """A request that ends now. The first makes a booking without approval."""
    common = {
        "traceId": f"{number:032x}",
        "startTimeUnixNano": 0,
        "endTimeUnixNano": time.time_ns(),
    }
    booking = {"gen_ai.operation.name": "execute_tool", "tidegauge.side_effect": number == 1}
    return [span(2, 1, booking, **common), llm(**common), span(1, **common)]


def test_replicas_fed_the_same_spans_count_judge_and_page_once(replica, model, hook):
    replicas = [replica(), replica()]
    spans = [each for number in range(1, 41) for each in spans_of(number)]

    def feed(service, size):
        for at in range(0, len(spans), size):
            body = request(*spans[at : at + size])
            assert service.http.post("/v1/traces", json=body).json() == {}

    with ThreadPoolExecutor() as pool:
        list(pool.map(feed, replicas * 2, [7, 7, 5, 11]))
    eventually(lambda: judged(replicas[0]) == 40 and hook.requests)
    for service in replicas:
        assert counts(service.rates()["failure.tool"]) == (1, 40)
        assert [alert["kind"] for alert in service.alerts()] == ["invariant"]
    assert (len(model.requests), len(hook.requests)) == (40, 1)


def test_killing_the_holder_of_a_lease_delays_its_job_and_loses_nothing(
    replica, model, start, clock
):
    killed = threading.Event()
    model.script = lambda shown: killed.wait(60) and verdict(True)
    holder = replica()
    holder.send(*[answer(input=f"question {number}") for number in range(5)])
    eventually(lambda: model.requests)
    heir = replica()
    holder.process.kill()
    killed.set()
    eventually(lambda: judged(heir) == 4)
    # The call that was under way is made again, once its own time limit has passed.
    clock.now = datetime.now(UTC) + timedelta(minutes=10)
    start(replica.url, judges={"j": model.judge | {"app": "desk", "sample_rate": 1}}).run("judge:j")
    assert (judged(heir), len(model.requests)) == (5, 6)
