import asyncio

import pytest

from tests.support.receiver import misbehaving, receiving
from tidegauge import Client, outgoing
from tidegauge.config.judges import JudgeSettings
from tidegauge.judges.llm import Model, ModelTimeoutError


def ask(url, timeout):
    return Model(JudgeSettings(base_url=url, model="m", timeout=timeout)).ask([], {})


@pytest.mark.parametrize("manner", ["slow headers", "slow body"])
def test_a_judge_that_drips_meets_its_timeout(manner):
    with misbehaving(manner) as url, pytest.raises(ModelTimeoutError):
        ask(url, "1s")


def test_a_judges_endless_reply_is_no_verdict():
    with misbehaving("endless body") as url:
        assert ask(url, "60s").stop == "rejected"


def test_a_refusal_keeps_its_status_when_its_body_never_ends():
    with misbehaving("slow body", 400) as url:
        reply = outgoing.post(url, b"{}", {}, seconds=1, limit=4096)
    assert reply.status == 400
    assert isinstance(reply.cut_by, outgoing.LateError)


def test_a_call_can_be_made_inside_an_event_loop():
    async def call(url):
        return outgoing.post(url, b"{}", {}, seconds=60, limit=100)

    with receiving() as server:
        assert asyncio.run(call(server.url)).body == b"{}"


@pytest.mark.parametrize("manner", ["slow headers", "slow body", "endless body"])
def test_the_client_gives_up_on_a_reply_that_never_ends(manner):
    with misbehaving(manner) as url, Client(url, app="a", timeout=0.3, retries=0) as client:
        client.trace(input="hello")
        client.flush(60)
        assert client.counts == {"sent": 0, "rejected": 0, "dropped": 1, "pending": 0}
