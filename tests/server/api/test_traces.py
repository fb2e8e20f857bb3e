import pytest

from tests.support.samples import answer, error, rag


def ids(service, **query):
    return [trace["id"] for trace in service.get("traces", **query)["traces"]]


def test_filters_narrow_the_list(service):
    wrong = rag("You may spend 900 CNY.", id="wrong", version="2")
    service.send(rag(id="fine"), wrong, error(id="broken"), answer(id="other", app="other"))
    assert ids(service, app="desk", outcome="error") == ["broken"]
    assert ids(service, first_failure="generation") == ["wrong"]
    assert ids(service, reason="unsupported_figure", version="2") == ["wrong"]
    assert ids(service, layer="generation", status="pass") == ["fine"]


def test_pages_hold_each_trace_once_even_when_times_tie(service):
    times = [service.clock.ago(seconds=number // 4) for number in range(10)]
    sent = service.send(*[answer(time=time) for time in times])["ids"]
    page = service.get("traces", limit=3)
    seen = page["traces"]
    while page["next"]:
        page = service.get("traces", limit=3, cursor=page["next"])
        seen += page["traces"]
    assert sorted(trace["id"] for trace in seen) == sorted(sent)


def test_a_failure_has_its_evidence_and_its_owner(start, sqlite_url):
    service = start(sqlite_url, apps={"desk": {"owners": {"generation": "prompt team"}}})
    service.send(rag("You may spend 900 CNY.", id="a"))
    layer = service.trace("a")["layers"]["generation"]
    assert (layer["reasons"], layer["owner"]) == (["unsupported_figure"], "prompt team")
    assert layer["findings"][0]["evidence"] == "900"


@pytest.mark.parametrize(
    ("path", "status", "code"),
    [
        ("/api/v1/traces/none", 404, "trace_not_found"),
        ("/api/v1/traces?outcome=great", 422, "invalid_request"),
        ("/api/v1/traces?cursor=x", 422, "invalid_cursor"),
        ("/api/v1/rates?app=desk&window=soon", 422, "invalid_request"),
        ("/api/v1/nothing", 404, "not_found"),
    ],
)
def test_errors_are_problem_documents(lite, path, status, code):
    reply = lite.http.get(path)
    assert (reply.status_code, reply.json()["code"]) == (status, code)


@pytest.mark.parametrize("header", [{"origin": "http://other.test"}, {"host": "other.test"}])
def test_a_foreign_page_can_neither_read_nor_write(lite, header):
    assert lite.http.get("/api/v1/traces", headers=header).status_code == 403
    assert lite.http.post("/api/v1/traces", json=answer(), headers=header).status_code == 403


@pytest.mark.parametrize("path", ["/healthz", "/readyz"])
def test_a_probe_may_ask_with_head(lite, path):
    assert lite.http.head(path).status_code == 200
