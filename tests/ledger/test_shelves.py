import pytest
from alembic import command
from sqlalchemy import event, select

from tests.support.samples import QUESTION, rag
from tests.support.spans import TRACE_ID, export, llm, retriever, span
from tidegauge.ledger import fragments, text_index
from tidegauge.ledger.ledger import Ledger
from tidegauge.store.migrations import alembic_config


def shelved(service, table):
    with service.runtime.database.read() as connection:
        return sorted(connection.execute(select(table.c.shelf, table.c.trace_id)))


def upgrade_again(service):
    with service.runtime.database.write() as connection:
        command.downgrade(alembic_config(connection), "0008")
        command.upgrade(alembic_config(connection), "head")


def test_new_traces_go_after_all_others_and_a_late_span_joins_its_own(service):
    export(service, span(1), llm())
    service.send(rag(id="z"), rag(id="b"))
    service.send(rag(id="a"))
    export(service, retriever())
    service.run("index")
    in_order = [(1, TRACE_ID), (2, "b"), (2, "z"), (3, "a")]
    assert shelved(service, text_index.words) == in_order
    assert shelved(service, fragments.fragments) == [(1, TRACE_ID), *in_order]


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_a_trace_that_came_in_parts_is_read_found_and_erased_whole(service, is_upgraded):
    service.post("feedback", {"trace_id": TRACE_ID, "value": False})
    service.send(rag(id="before"))
    export(service, span(1), llm())
    service.run("index")
    if is_upgraded:
        upgrade_again(service)
    service.send(rag(id="between"))
    export(service, retriever())
    service.run("index")
    assert service.trace(TRACE_ID)["layers"]["context"]["status"] == "pass"
    assert service.get("traces", q=QUESTION)["total"] == 3

    service.http.delete(f"/api/v1/traces/{TRACE_ID}").raise_for_status()
    for table in (fragments.fragments, text_index.words):
        assert [trace_id for _, trace_id in shelved(service, table)] == ["before", "between"]


def test_a_trace_that_another_replica_stores_as_it_is_discarded_leaves_no_content(start, postgres):
    url = postgres.new_database()
    erasing, storing = start(url), start(url)

    def store_first(_connection, _cursor, statement, *_):
        if statement.startswith("DELETE FROM traces"):
            storing.send(rag(id="x"))
            storing.run("index")
            assert shelved(storing, fragments.fragments) == shelved(storing, text_index.words) != []

    event.listen(erasing.runtime.database.engine, "before_cursor_execute", store_first)
    erasing.runtime.database.transact(lambda db: Ledger(db, ["x"]).discard(["x"]))
    assert storing.rates()["answer"]["denominator"] == 1
    assert shelved(storing, fragments.fragments) == shelved(storing, text_index.words) == []


@pytest.mark.parametrize(
    "work", [fragments.load, fragments.kept_among, fragments.forget, text_index.forget]
)
def test_sqlite_never_reads_a_whole_shelf_which_after_an_upgrade_is_all_it_has(lite, work):
    lite.send(rag(id="a"))
    lite.send(rag(id="b"))
    plans = []

    def explain(_connection, cursor, statement, parameters, *_):
        plans.extend(
            row[-1] for row in cursor.execute(f"EXPLAIN QUERY PLAN {statement}", parameters)
        )

    with lite.runtime.database.write() as connection:
        event.listen(connection, "before_cursor_execute", explain)
        work(connection, {"a": 1, "b": 2} if "forget" in work.__name__ else ["a", "b"])
    [of_content] = [each for each in plans if each.split()[1] in ("fragments", "words")]
    assert "(shelf=? AND trace_id=?)" in of_content
