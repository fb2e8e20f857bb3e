import asyncio
import json
from contextlib import closing
from functools import partial

import pytest
from sqlalchemy import select

from tests.support.programs import eventually
from tests.support.samples import rag, tool
from tidegauge.clock import system_clock
from tidegauge.config import Settings
from tidegauge.files.records import Record, Unread
from tidegauge.ingest.posted import read_batch
from tidegauge.ledger.rows import entries
from tidegauge.server.workshop import SMALL_BODY, Workshop

LARGE = SMALL_BODY + 1


def job(*items):
    records = [Record(line, item, None) for line, item in enumerate(items)]
    return partial(read_batch, records, system_clock())


@pytest.fixture(scope="module")
def workshop():
    with closing(Workshop(Settings(mask=["email"]))) as started:
        started.warm_up()
        eventually(lambda: started._is_warm)
        yield started


def at_once(workshop, size, jobs):
    async def all_of_them():
        return await asyncio.gather(*(workshop.do(each, size) for each in jobs))

    return asyncio.run(all_of_them())


@pytest.mark.parametrize("size", [1, LARGE], ids=["small", "large"])
def test_in_a_rush_each_post_gets_its_own_traces_checked_and_masked(workshop, size, monkeypatch):
    monkeypatch.setattr("tidegauge.server.workshop._RUSH", 3600)
    at_once(workshop, size, [job()])  # It begins the rush.
    sent = [rag(id=f"t{n}", input=f"I am ann{n}@example.org") for n in range(8)]
    batches = at_once(workshop, size, [job(each, {"id": "no app"}) for each in sent])
    assert [[posted.id for posted in b.items] for b in batches] == [[t["id"]] for t in sent]
    for batch in batches:
        [posted] = batch.items
        assert len(batch) == 2
        assert "example.org" not in f"{posted.content.said} {posted.fragment.unpack()}"


@pytest.mark.parametrize(("senders", "is_behind"), [(2, False), (3, True)])
def test_it_is_behind_only_while_it_reads_bodies_that_have_lately_queued(
    monkeypatch, senders, is_behind
):
    """With two senders, a commit that waited for both would leave the worker idle."""
    monkeypatch.setattr("tidegauge.server.workshop._CROWDED_FOR", 3600)

    async def while_reading_one(workshop):
        reading = asyncio.create_task(workshop.do(job(), LARGE))
        await asyncio.sleep(0)
        return workshop.is_behind(), await reading

    with closing(Workshop(Settings())) as workshop:
        at_once(workshop, LARGE, [job()] * senders)
        assert not workshop.is_behind()
        assert asyncio.run(while_reading_one(workshop))[0] is is_behind


def test_json_that_is_too_deep_to_send_is_rejected_and_costs_no_other(workshop):
    deep = []
    for _ in range(900):
        deep = [deep]
    [batch] = at_once(workshop, LARGE, [job({"app": "desk", "input": deep}, rag(id="t"))])
    assert [posted.id for posted in batch.items] == ["t"]


def test_a_small_post_that_is_too_deep_costs_the_rest_of_a_rush_nothing(workshop, monkeypatch):
    monkeypatch.setattr("tidegauge.server.workshop._RUSH", 3600)
    at_once(workshop, 1, [job()])
    bodies = b'{"app": "desk"}', b'{"app": %s}' % (b"[" * 700 + b"]" * 700), b'{"app": "desk"}'
    jobs = [partial(read_batch, Unread(body), system_clock()) for body in bodies]
    assert [len(batch.items) for batch in at_once(workshop, 1, jobs)] == [1, 0, 1]


def test_the_later_of_two_alike_is_the_repeat_wherever_each_is_checked(lite):
    paid = tool(idempotency_key="k", receipt="r")
    sent = [rag(id="first", user="ann", steps=[paid]), rag(id="second", user="ann")]
    lite.http.post("/api/v1/traces", content=json.dumps(sent) + " " * SMALL_BODY)
    with lite.runtime.database.read() as connection:
        repeats = dict(connection.execute(select(entries.c.id, entries.c.repeat)).all())
    assert repeats == {"first": False, "second": True}


def test_traces_get_the_same_result_wherever_they_are_checked(start, sqlite_url):
    own = {"checks": {"no_dots": {"layer": "generation", "must_not_match": "[.]"}}}
    service = start(sqlite_url, apps={"here": own, "there": own})
    verdict = {"layer": "generation", "status": "fail", "checked_by": "model"}
    paid = partial(tool, idempotency_key="k", latency_ms=5)
    kinds = [
        rag(user="ann"),
        rag(user="ann"),
        rag(steps=[tool(error="502"), verdict]),
        rag(steps=[paid(receipt="a")]),
        rag(steps=[paid(receipt="b")]),
        rag(suite="s", case="c", expected={"contains": ["nowhere"]}),
    ]
    here, there = (
        [each | {"id": f"{app}{n}", "app": app} for n, each in enumerate(kinds)]
        for app in ("here", "there")
    )
    service.post("traces", here)
    padded = json.dumps(there) + " " * SMALL_BODY
    assert service.http.post("/api/v1/traces", content=padded).json()["accepted"] == len(kinds)
    assert service.http.post("/api/v1/traces", content=padded).json()["duplicates"] == len(kinds)
    for ours, theirs in zip(here, there, strict=True):
        shown = (json.dumps(service.trace(each["id"])) for each in (ours, theirs))
        assert next(shown) == next(shown).replace("there", "here")
    for frame, more in (("traffic", ""), ("judge", "&judge=external:generation")):
        path = f"/api/v1/rates?frame={frame}{more}&app="
        ours, theirs = (service.http.get(path + app).json()["rates"] for app in ("here", "there"))
        assert ours == theirs
