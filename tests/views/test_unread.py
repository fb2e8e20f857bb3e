import pytest

from tests.support.spans import TRACE_ID, llm, request, span


def send(service, scope, *spans, version="1.2", app="desk"):
    body = request(*spans, service=app)
    body["resourceSpans"][0]["scopeSpans"][0]["scope"] = {"name": scope, "version": version}
    assert service.http.post("/v1/traces", json=body).json() == {}


def unread(service, **query):
    return {each["scope"]: each for each in service.get("ingest", **query)["unread"]}


def health_check(number):
    return span(1, name="GET /healthz", traceId=f"{number:032x}")


def test_spans_that_made_no_request_are_listed_by_scope_without_their_values(service):
    assert 'id="arrived"' not in service.http.get("/").text
    send(service, "opentelemetry.instrumentation.flask", *map(health_check, (1, 2, 3)), app="web")
    send(service, "acme", span(1, None, {"acme.prompt": "a secret"}, name="<b>think</b>"))
    found = unread(service)
    checks, acme = found["opentelemetry.instrumentation.flask"], found["acme"]
    assert (checks["service"], checks["spans"], checks["traces"]) == ("web", 3, 3)
    assert "health check" in checks["remedy"]
    assert (acme["scope_version"], acme["state"]) == ("1.2", "ignored")
    assert (acme["span_names"], acme["attribute_keys"]) == (["<b>think</b>"], ["acme.prompt"])
    assert list(unread(service, app="desk")) == ["acme"]
    page = service.http.get("/ingest").text
    assert "&lt;b&gt;think" in page
    assert "a secret" not in page + str(found)
    assert 'id="arrived"' in service.http.get("/").text


@pytest.mark.parametrize(
    ("first", "state", "then"), [(llm(), "open", span(1)), (span(1), "ignored", llm())]
)
def test_spans_that_join_a_request_leave_the_list(service, first, state, then):
    send(service, "acme", first)
    assert unread(service)["acme"]["state"] == state
    send(service, "acme", then)
    assert unread(service) == {}


def test_the_list_is_masked_and_erased_with_its_traces(start, sqlite_url):
    service = start(sqlite_url, mask=["email"])
    send(service, "acme", span(1, name="mail ann@example.com"))
    assert "ann@" not in unread(service)["acme"]["span_names"][0]
    assert service.http.delete(f"/api/v1/traces/{TRACE_ID}").is_success
    assert unread(service) == {}


def test_spans_that_health_checks_crowd_out_are_on_a_later_page(service, monkeypatch):
    monkeypatch.setattr("tidegauge.views.unread.TRACE_LIMIT", 2)
    send(service, "acme", span(1))
    service.clock.advance(seconds=1)
    send(service, "flask", *map(health_check, (1, 2)))
    assert list(unread(service)) == ["flask"]
    rest = service.get("ingest", unread_cursor=service.get("ingest")["unread_next"])
    assert ([each["scope"] for each in rest["unread"]], rest["unread_next"]) == (["acme"], None)
    assert "unread_cursor=2" in service.http.get("/ingest").text


def test_the_remedy_for_missing_content_fits_the_library(service):
    switches = {
        "opentelemetry.instrumentation.openai_v2": "SPAN_ONLY",
        "opentelemetry.util.genai.handler": "SPAN_ONLY",
        "opentelemetry.instrumentation.openai.v1": "TRACELOOP_TRACE_CONTENT",
        "openinference.instrumentation.langchain": "OPENINFERENCE_HIDE_OUTPUTS",
        "ai": "recordOutputs",
        "gcp.vertex.agent": "ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS",
        "semantic_kernel.utils.telemetry.model_diagnostics.decorators": "DIAGNOSTICS_SENSITIVE",
        "org.springframework.boot": "ObservationFilter",
        "pydantic-ai": "include_content",
        "litellm": "USE_OTEL_LITELLM_REQUEST_SPAN",
        "langfuse-sdk": "capture_output",
        "aiohttp": "Switch content capture on",
    }
    for number, scope in enumerate(switches, 1):
        call = span(1, None, {"gen_ai.operation.name": "chat"}, traceId=f"{number:032x}")
        send(service, scope, call, app=scope)
    apps = service.get("ingest")["apps"]
    assert len(apps) == len(switches)
    for app in apps:
        [remedy] = [spot["remedy"] for spot in app["blind_spots"] if spot["gap"] == "content"]
        assert switches[app["app"]] in remedy
