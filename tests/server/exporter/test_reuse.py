"""What is read again only when it has changed: gauges, the report, pages and the watch."""

import re
from contextlib import contextmanager

import pytest
from sqlalchemy import event

from tests.support.revisits import PLANS, draw, label, population
from tests.support.samples import QUESTION, answer, error, rag
from tests.support.spans import export, llm, retriever, span
from tidegauge.config import Settings
from tidegauge.config.limits import Retention
from tidegauge.ingest.reassessing import reassess
from tidegauge.lifecycle.retention import expire
from tidegauge.store.memo import Memo

CASES = [{"case": name, "input": QUESTION, "expected": {"contains": "750"}} for name in "abc"]
WRONG = "It is 12 CNY."


def shown(service):
    """Everything that may be reused."""
    gauges = [line for line in service.http.get("/metrics").text.splitlines() if "app=" in line]
    pages = [service.http.get(path).raise_for_status().text for path in ("/", "/apps/desk")]
    return sorted(gauges), service.get("report"), pages


@pytest.fixture
def follows(monkeypatch):
    """Makes each change, and holds what a reader shows against what it would if it kept nothing."""

    def check(reader, *changes):
        before = shown(reader)
        for number, change in enumerate(changes):
            change()
            with monkeypatch.context() as patched:
                patched.setattr(Memo, "get", lambda self, connection, key, basis, work: work())
                afresh = shown(reader)
            assert afresh != before, f"change {number} shows nowhere"
            assert (before := shown(reader)) == afresh, f"change {number} was missed"

    return check


@contextmanager
def statements(service):
    made, engine = [], service.runtime.database.engine

    def note(connection, cursor, statement, *rest):
        made.append(statement)

    event.listen(engine, "before_cursor_execute", note)
    yield made
    event.remove(engine, "before_cursor_execute", note)


def reading(made, table):
    return [each for each in made if re.search(rf"(FROM|JOIN) {table}\b", each)]


def erase(service, trace_id):
    service.http.delete(f"/api/v1/traces/{trace_id}").raise_for_status()


def test_traffic_follows_another_replica_and_the_clock(
    start, database_url, clock, follows, monkeypatch
):
    monkeypatch.setattr("tidegauge.server.exporter.collector.APP_LIMIT", 1)
    reader, other = start(database_url), start(database_url)
    database = other.runtime.database
    other.send(rag(WRONG, id="a", time=clock.ago(minutes=3)), rag(WRONG, id="b"), error(app="shop"))
    export(other, span(1), retriever())
    lenient = Settings(apps={"desk": {"disabled_checks": ["unsupported_figure"]}})
    follows(
        reader,
        lambda: other.send(rag(WRONG, time=clock.ago(minutes=2)), answer(app="shop")),
        lambda: export(other, llm()),
        lambda: other.post("feedback", {"trace_id": "a", "value": "down"}),
        lambda: other.post(
            "feedback", {"trace_id": "a", "value": 1, "source": "model", "name": "m"}
        ),
        lambda: erase(other, "b"),
        lambda: clock.advance(minutes=2),
        lambda: other.run("watch"),
        lambda: expire(database, Retention(content="270s"), clock.now),
        lambda: reassess(database, lenient, clock),
        lambda: clock.advance(hours=1),
        lambda: expire(database, Retention(traces="1h"), clock.now),
    )


def test_a_request_that_is_stamped_ahead_waits_for_its_minute(lite, clock):
    lite.send(answer(), answer(time=clock.ago(minutes=-2)))
    assert lite.gauge("requests") == [1, 1, 1]
    clock.advance(minutes=2)
    assert lite.gauge("requests") == [2, 2, 2]


def test_a_suite_follows_another_replica(start, database_url, clock, follows):
    reader, other = start(database_url), start(database_url)
    database, path = other.runtime.database, "suites/s/cases?app=desk"
    other.post(path, CASES[:2])
    other.send(answer(id="a", suite="s", case="a"))
    follows(
        reader,
        lambda: other.send(answer(id="b", suite="s", case="b", output=WRONG)),
        lambda: other.post(path, CASES[2:]),
        lambda: other.http.delete(f"/api/v1/{path}").raise_for_status(),
        lambda: erase(other, "b"),
        lambda: expire(database, Retention(traces="1m"), clock.now.replace(hour=13)),
    )


def test_revisits_and_judges_records_follow_another_replica(
    start, database_url, clock, model, follows
):
    settings = {"plans": PLANS, "judges": {"j": model.judge | {"app": "desk", "sample_rate": 1}}}
    reader, other = start(database_url, **settings), start(database_url, **settings)
    other.send(*population(6, silent=0.5, time=clock.ago(minutes=10)))
    revisit, ids = draw(other)
    path = f"revisits/{revisit['id']}/labels"
    follows(
        reader,
        lambda: other.post(path, [label(each) for each in ids[:4]]),
        lambda: other.run("judge:j"),
        lambda: other.post(path, [label(ids[0], "unsure")]),
        lambda: other.post(path, [label(ids[4])]),
        lambda: erase(other, ids[1]),
        lambda: (clock.advance(seconds=1), draw(other)),
    )
    assert reader.gauge("shadow_judge_accuracy_denominator") == [3]
    with statements(reader) as made:
        shown(reader)
    assert not reading(made, "labels")


def test_only_what_changed_is_read_again(service, clock, monkeypatch):
    monkeypatch.setattr("tidegauge.server.exporter.collector.APP_LIMIT", 3)

    def cost(path="/metrics"):
        with statements(service) as made:
            service.http.get(path).raise_for_status()
        return reading(made, "(rollups|traces|releases|stamps|watches|alerts|revisits|suite_\\w+)")

    service.post("suites/s/cases?app=desk", CASES)
    service.send(rag(WRONG), answer(suite="s", case="a"))
    assert reading(cost(), "traces")
    assert reading(cost("/api/v1/report"), "traces")
    alone = len(cost())
    service.send(*(error(app=f"shop-{number}") for number in range(9)))
    cost(), cost("/")
    clock.advance(minutes=1)
    assert len(cost()) == alone
    assert not reading(cost("/"), "rollups")
    # All but the count of ratings that wait for their trace.
    assert all("awaited" in each for each in reading(cost("/api/v1/report?app=desk"), "traces"))

    service.send(error(app="shop-8"))
    assert len(cost()) == alone + 3  # For each window, one query of all the unnamed apps.
    service.send(rag())
    assert len(cost()) == alone + 7  # Two for each window, and one for external judges.


def test_the_watch_passes_over_an_app_until_something_can_have_changed(start, database_url, clock):
    service, other = start(database_url), start(database_url)

    def rounds():
        with statements(service) as made:
            service.run("watch")
        return sum(each.startswith("SELECT watches.state") for each in made)

    other.send(*(answer(app=app) for app in ("desk", "shop")))
    assert [rounds() for _ in range(3)] == [2, 2, 0]
    clock.advance(seconds=3)
    assert rounds() == 0
    other.send(*(error() for _ in range(30)))
    assert rounds() == 1
    assert [alert["kind"] for alert in service.alerts()] == ["outage"]
    clock.advance(minutes=1)
    assert rounds() == 2
    clock.advance(days=8)
    service.run("watch", "watch", "watch")
    clock.advance(minutes=5)
    assert rounds() == 0


def test_a_silence_is_noticed_within_its_minute(lite, clock):
    lite.send(*(answer(time=clock.ago(seconds=10 * number)) for number in range(200)))
    lite.run("watch")
    clock.advance(minutes=9, seconds=57)
    assert [lite.watch() for _ in range(3)] == [[], [], []]
    clock.advance(seconds=3)
    assert [alert["kind"] for alert in lite.watch()] == ["silence"]
