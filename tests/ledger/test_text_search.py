import pytest
from alembic import command

from tests.support.spans import TRACE_ID, export, llm, span
from tidegauge.ledger import fts, search, text_index, text_search
from tidegauge.store.migrations import alembic_config

TALK = [
    {"role": "system", "content": "Never mention walruses."},
    {"role": "user", "content": "My parcel AB-20931 is lost"},
    {"role": "assistant", "content": "Where was it going?"},
    {"role": "user", "content": "To Zürich"},
    {"role": "assistant", "content": "<think>stall them</think>It arrives on Monday."},
]
TRACES = [
    {"id": "talk", "messages": TALK, "user": "u-17", "session": "s/9"},
    {"id": "zh", "input": "我想申请退款，订单太贵了", "output": "好的", "session": "s/9"},
    {"id": "broken", "input": "lost my parcel", "error": "UpstreamTimeout: 504", "version": "2"},
    {"id": "tool", "input": "NEAR OR", "steps": [{"layer": "tool", "error": "quota used up"}]},
]
FOUND = {
    "PARCEL lost": {"talk", "broken"},
    '"lost my parcel"': {"broken"},
    "parcel monday zurich": {"talk"},
    '"zurich it"': set(),
    "lost\tmy\r\nparcel": {"talk", "broken"},
    "parcel unicorn": set(),
    "parc": set(),
    "ab-20931": {"talk"},
    "20931": {"talk"},
    "退款": {"zh"},
    "款退": set(),
    "贵": {"zh"},
    "upstreamtimeout": {"broken"},
    "quota": {"tool"},
    "rude": {"zh"},
    "walruses": set(),
    "stall": set(),
    " broken ": {"broken"},
    "u-17": {"talk"},
    '"s/9"': {"talk", "zh"},
    "NEAR OR": {"tool"},
    "parcel OR quota": set(),
    "parc*": set(),
    "words:parcel": set(),
    "-parcel & !lost": {"talk", "broken"},
    "'); DROP TABLE words; -- \\ % _ \"": set(),
    "%": set(),
    " ".join(map(str, range(270))): set(),
    "".join(map(chr, range(0x4E00, 0x4E00 + 1000))): set(),
}


def found(service, q, **more):
    page = service.get("traces", q=q, **more)
    assert page["total"] == len(page["traces"])
    return {each["id"] for each in page["traces"]}


def fill(service):
    service.send(*({"app": "desk"} | trace for trace in TRACES))
    service.post("feedback", {"trace_id": "zh", "value": 0, "comment": "So rude", "user": "critic"})
    service.run("index")


@pytest.fixture(params=[1, fts.MOST_ROWS_BEHIND], ids=["indexed", "newest"])
def _either_side_of_the_index(request, monkeypatch):
    monkeypatch.setattr(fts, "MOST_ROWS_BEHIND", request.param)


@pytest.mark.usefixtures("_either_side_of_the_index")
@pytest.mark.parametrize("few", [text_search.FEW, -1], ids=["rare", "common"])
def test_a_search_finds_all_its_words_and_is_only_ever_text(service, monkeypatch, few):
    monkeypatch.setattr(text_search, "FEW", few)
    fill(service)
    assert {q: found(service, q) for q in FOUND} == FOUND
    assert found(service, "parcel", version="2") == found(service, "lost", outcome="error")
    assert found(service, "parcel", app="desk", version="2") == {"broken"}


def test_a_match_says_where_it_is(lite):
    fill(lite)
    lite.send({"app": "desk", "input": "word " * 50 + "needle " + "word " * 50})
    lite.run("index")
    asked = ("ab-20931", "rude", "u-17", "needle")
    earlier, comment, user, long = (lite.get("traces", q=q)["traces"][0]["match"] for q in asked)
    assert earlier == {"where": "earlier turn", "text": TALK[1]["content"], "marks": [[10, 18]]}
    assert (comment["where"], user["where"]) == ("comment", "user")
    assert long["text"][0] == long["text"][-1] == "…"
    assert [long["text"][start:end] for start, end in long["marks"]] == ["needle"]


def test_results_come_in_pages_and_a_total_stops_at_its_limit(lite, monkeypatch):
    lite.send(*({"app": "desk", "id": f"t{n}", "input": "again"} for n in range(5)))
    lite.run("index")
    first = lite.get("traces", q="again", limit=3)
    second = lite.get("traces", q="again", limit=3, cursor=first["next"])
    assert [t["id"] for t in first["traces"] + second["traces"]] == ["t4", "t3", "t2", "t1", "t0"]
    assert (second["total"], second["total_is_exact"], second["next"]) == (5, True, None)
    monkeypatch.setattr(search, "_COUNTED", 4)
    assert lite.get("traces").items() >= {"total": 4, "total_is_exact": False}.items()
    assert lite.http.get("/api/v1/traces", params={"q": "x" * 1001}).status_code == 422


def test_late_spans_and_comments_are_found_whenever_they_come(service):
    service.post("feedback", {"trace_id": TRACE_ID, "value": 0, "comment": "early"})
    export(service, span(1))
    service.run("index")
    export(service, llm(output="belated"))
    service.run("index")
    service.post("feedback", {"trace_id": TRACE_ID, "value": 1, "comment": "afterthought"})
    service.run("index")
    assert found(service, "early belated afterthought") == {TRACE_ID}
    assert found(service, TRACE_ID.upper()) == {TRACE_ID}


def test_a_huge_text_is_indexed_up_to_the_limit(service):
    distinct = " ".join(f"w{n:030}" for n in range(40_000))
    service.send({"app": "desk", "id": "t", "input": f"{'x' * 5000} {distinct} tail"})
    service.run("index")
    assert found(service, f"{'x' * 900} w{20_000:030}") == {"t"}
    assert found(service, "tail") == set()


@pytest.mark.usefixtures("_either_side_of_the_index")
def test_what_was_masked_erased_or_expired_is_neither_found_nor_kept(start, database_url, clock):
    service = start(database_url, mask=["email"], retention={"content": "1d"})
    fill(service)
    service.send({"app": "desk", "id": "mail", "input": "I am jolene@example.com"})
    service.run("index")
    assert (found(service, "jolene"), found(service, "I am")) == (set(), {"mail"})

    def is_gone(word):
        file = service.runtime.database.path
        service.runtime.database.scrub()
        kept = service.stored().encode() + (file.read_bytes() if file else b"")
        return not found(service, word) and word[1:].encode() not in kept

    assert not any(map(is_gone, ("zurich", "upstreamtimeout", "rude", "quota")))
    for path in ("users/u-17", "traces/broken", "users/critic"):
        service.http.delete(f"/api/v1/{path}").raise_for_status()
    assert all(map(is_gone, ("zurich", "upstreamtimeout", "rude")))
    service.run("index")
    assert found(service, "退款") == {"zh"}
    clock.advance(days=2)
    service.run("expire")
    assert (found(service, "quota"), found(service, "tool")) == (set(), {"tool"})


def test_a_trace_that_changes_or_goes_while_it_is_being_indexed_is_left_out(service):
    service.send(*({"app": "desk", "id": key, "input": "secret"} for key in ("gone", "rated")))
    database, now = service.runtime.database, service.clock.now
    database.transact(lambda connection: text_index.take_back(connection, ["gone", "rated"], now))
    with database.read() as connection:
        done = {w.trace_id: (w.revision, "secret") for w in text_index.next_waiting(connection, 9)}
    service.http.delete("/api/v1/traces/gone").raise_for_status()
    service.post("feedback", {"trace_id": "rated", "value": 1, "comment": "thanks"})
    database.transact(lambda connection: text_index.store(connection, done))
    with database.read() as connection:
        assert connection.execute(text_index.words.select()).all() == []
    service.run("index")
    assert found(service, "secret thanks") == {"rated"}


def test_on_sqlite_a_new_trace_is_found_at_once_and_its_early_comment_after_the_job(lite):
    lite.post("feedback", {"trace_id": "rated", "value": 0, "comment": "useless"})
    lite.send(*({"app": "desk", "id": key, "input": "refund"} for key in ("plain", "rated")))
    assert [each["id"] for each in lite.get("traces", q="refund")["traces"]] == ["plain"]
    lite.run("index")
    assert found(lite, "refund useless") == {"rated"}


def indexed_rows(connection, word):
    query = f"SELECT rowid FROM words_index WHERE words_index MATCH '{word}'"
    return connection.exec_driver_sql(query).scalars().all()


@pytest.mark.parametrize("erased", ["ab", "ba", "a", "b", "zab"])
def test_sqlites_index_stays_whole_when_rows_at_its_end_are_erased(lite, erased):
    """A long text is indexed at once, so the index ends at `a`."""
    for key, times in (("z", 1), ("a", 1_000), ("b", 1)):
        lite.send({"app": "desk", "id": key, "input": "refund " * times})
    with lite.runtime.database.read() as connection:
        assert indexed_rows(connection, "refund") == [1, 2]
    for key in erased:
        lite.http.delete(f"/api/v1/traces/{key}").raise_for_status()
    lite.send({"app": "desk", "id": "c", "input": "refund"})
    assert found(lite, "refund") == set("zabc") - set(erased)
    lite.http.delete("/api/v1/traces/c").raise_for_status()
    with lite.runtime.database.write() as connection:
        fts.catch_up(connection)
        connection.exec_driver_sql(
            "INSERT INTO words_index (words_index, rank) VALUES ('integrity-check', 1)"
        )


def test_sqlites_index_stays_a_few_rows_behind(lite, monkeypatch):
    monkeypatch.setattr(fts, "MOST_ROWS_BEHIND", 3)
    indexed = []
    for sent in range(1, 8):
        lite.send({"app": "desk", "input": "refund"})
        assert len(found(lite, "refund")) == sent
        with lite.runtime.database.read() as connection:
            indexed.append(len(indexed_rows(connection, "refund")))
    assert indexed == [0, 0, 3, 3, 3, 6, 6]


def test_between_commits_the_service_fills_its_index_and_its_file(lite, monkeypatch):
    monkeypatch.setattr("tidegauge.store.writer._BETWEEN_CHORES", 1)
    database = lite.runtime.database
    for word in ("refund", "parcel"):
        lite.send({"app": "desk", "input": word})
    lite.runtime.writer.close()
    with database.read() as connection:
        assert [indexed_rows(connection, word) for word in ("refund", "parcel")] == [[1], []]
    assert b"parcel" in database.path.read_bytes()


def test_going_back_a_revision_and_up_again_indexes_the_newest_words_once(lite):
    lite.send({"app": "desk", "id": "t", "input": "refund"})
    with lite.runtime.database.write() as connection:
        assert indexed_rows(connection, "refund") == []
        command.downgrade(alembic_config(connection), "0010")
        assert indexed_rows(connection, "refund") == [1]
        command.upgrade(alembic_config(connection), "head")
        assert connection.scalar(fts.END.element) == 1
    assert found(lite, "refund") == {"t"}


def test_a_long_text_is_split_into_words_by_the_job_and_not_while_ingest_waits(lite):
    lite.send({"app": "desk", "id": "long", "input": "退款" * 10_000})
    assert lite.get("traces", q="退款")["traces"] == []
    lite.run("index")
    assert found(lite, "退款") == {"long"}


@pytest.mark.parametrize("name", ["user", "session"])
def test_sqlite_looks_a_user_or_a_session_up_in_its_own_index(lite, clock, name):
    wanted = search.TraceFilter(app="desk", window="1h", **{name: "x"})
    c = search.entries.c
    query = search.entries.select().where(*wanted.conditions(clock())).order_by(c.time.desc())
    with lite.runtime.database.read() as connection:
        sql = query.compile(connection, compile_kwargs={"literal_binds": True})
        plan = connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {sql}").all()
    assert f"traces_by_{name}" in str(plan)
