"""An own check's name, wherever a reason shows."""

from pydantic import TypeAdapter

from tests.support.history import sometimes, with_fault
from tests.support.samples import answer
from tidegauge.rates.suite import CaseResult

RULE = {"layer": "generation", "must_not_match": r"T-\d+"}


def test_the_name_shows_on_the_trace_in_filters_and_in_rates(start, database_url):
    service = start(database_url, apps={"desk": {"checks": {"no_ticket_ids": RULE}}})
    service.send(answer(id="bad", output="See T-12."), answer(id="good"))
    assert service.trace("bad")["layers"]["generation"]["reasons"] == ["no_ticket_ids"]
    found = service.get("traces", reason="no_ticket_ids")["traces"]
    assert [trace["id"] for trace in found] == ["bad"]
    assert "no_ticket_ids" in str(service.get("rates", app="desk"))
    assert "found T-12" in service.http.get("/traces/bad").text
    assert "reason=no_ticket_ids" in service.http.get("/apps/desk").text


def test_a_client_can_read_a_case_that_an_own_check_failed(start, sqlite_url):
    service = start(sqlite_url, apps={"desk": {"checks": {"no_ticket_ids": RULE}}})
    service.send(answer(output="See T-12.", suite="smoke", case="one"))
    cases = service.get("rates", app="desk", frame="suite", suite="smoke")["cases"]
    assert TypeAdapter(list[CaseResult]).validate_python(cases)[0].reasons == ["no_ticket_ids"]


def test_an_alert_names_the_check_that_began_to_fail(start, sqlite_url, clock):
    service = start(sqlite_url, apps={"desk": {"checks": {"no_ticket_ids": RULE}}})
    fault = sometimes(0.7, lambda: answer(output="See T-12."))
    alerts = service.watch(with_fault(clock.now, fault))
    [alert] = [each for each in alerts if each["layer"] == "generation"]
    assert alert["reasons"][0]["reason"] == "no_ticket_ids"
    assert "found T-12" in service.http.get(f"/alerts/{alert['id']}").text
