from tests.support.spans import TRACE_ID, export, llm, span

UPPER = TRACE_ID.upper()


def test_a_hex_id_is_found_rated_and_erased_in_either_case(service):
    service.post("feedback", {"trace_id": UPPER, "value": "up"})
    export(service, span(1), llm())
    service.post("feedback", {"trace_id": UPPER, "value": "down"})
    trace = service.trace(UPPER)
    assert (trace["id"], len(trace["feedback"]), len(trace["steps"])) == (TRACE_ID, 2, 1)
    assert service.http.get(f"/traces/{UPPER}").status_code == 200
    assert service.http.delete(f"/api/v1/traces/{UPPER}").json()["traces"] == 1
    assert service.http.get(f"/api/v1/traces/{TRACE_ID}").status_code == 404


def test_a_trace_erased_in_upper_case_before_it_came_is_not_stored(lite):
    lite.http.delete(f"/api/v1/traces/{UPPER}")
    export(lite, span(1), llm())
    assert lite.http.get(f"/api/v1/traces/{TRACE_ID}").status_code == 404


def test_native_ids_keep_their_case(lite):
    lite.send({"id": "a" * 32, "app": "desk"}, {"id": UPPER, "app": "native"})
    lite.post("feedback", {"trace_id": UPPER, "value": "up"})
    export(lite, span(1), llm())
    assert lite.http.get(f"/api/v1/traces/{'A' * 32}").status_code == 404
    assert (lite.trace(UPPER)["app"], lite.trace(TRACE_ID)["feedback"]) == ("native", [])
