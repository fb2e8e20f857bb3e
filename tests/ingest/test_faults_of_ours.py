from sqlalchemy import text
from structlog.testing import capture_logs

from tests.support.history import sometimes, with_fault, wrong_amount
from tests.support.samples import rag, statuses, tool


def test_a_check_that_crashes_is_logged_and_counted_and_costs_no_other(lite, monkeypatch):
    monkeypatch.setattr("tidegauge.attribution.generation.check_figures", None)
    [before] = lite.gauge("check_crashes_total", check="generation")
    sent = rag(id="t")
    sent["steps"].insert(0, tool(error="502"))
    with capture_logs() as logged:
        lite.send(sent)
    trace = lite.trace("t")
    assert (trace["outcome"], trace["first_failure"]) == ("answered", "tool")
    assert (statuses(trace)["retrieval"], statuses(trace)["generation"]) == ("pass", "unverified")
    assert trace["layers"]["generation"]["reasons"] == ["check_crashed"]
    assert lite.gauge("check_crashes_total", check="generation") == [before + 1]
    assert [(each["check"], each["trace_id"]) for each in logged] == [("generation", "t")]


def test_what_a_later_release_wrote_is_shown_as_it_is(service, clock):
    service.send(wrong_amount(id="t"), wrong_amount(suite="s", case="c"))
    [alert] = service.watch(with_fault(clock.now, sometimes(0.4, wrong_amount), each_minute=4))
    later = [("traces", "findings"), ("traces", "causes"), ("rollups", "key"), ("alerts", "alert")]
    with service.runtime.database.write() as connection:
        for table, column in later:
            renamed = f"replace({column}, 'unsupported_figure', 'new_code')"
            connection.execute(text(f"UPDATE {table} SET {column} = {renamed}"))
        connection.execute(text("UPDATE traces SET code = code || 'z'"))
    service.post("feedback", {"trace_id": "t", "value": "down"})
    assert service.trace("t")["layers"]["generation"]["reasons"] == ["new_code"]
    pages = ("/traces/t", "/apps/desk", f"/alerts/{alert['id']}")
    queries = ("traces?first_failure=generation", "rates?app=desk", "rates?app=desk&frame=suite")
    for path in (*pages, *(f"/api/v1/{each}" for each in (*queries, "alerts", "report"))):
        reply = service.http.get(path)
        assert (reply.status_code, "new_code" in reply.text) == (200, True), path
    service.run("watch")
    assert service.http.get("/metrics").is_success
