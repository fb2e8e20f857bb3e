import json

import pytest

from tests.support.samples import ANSWER, POLICY, counts, statuses
from tests.support.spans import TRACE_ID, export, llm, pairs, retriever, span

SERVER = 2
OTHER = "1" * 32


def requests(service, app="desk"):
    return service.get("rates", app=app)["frame"]["requests"]


def test_a_late_span_changes_the_assessment_and_not_the_count(service):
    export(service, span(1), llm(prompt="What is the hotel limit?"))
    assert service.trace(TRACE_ID)["first_failure"] is None
    service.clock.advance(minutes=10)
    export(service, retriever())
    assert service.trace(TRACE_ID)["first_failure"] == "context"
    assert counts(service.rates()["first_failure.context"]) == (1, 1)


def test_a_trace_whose_root_never_comes_is_partial_and_no_error(service):
    export(service, llm())
    service.run("settle")
    assert requests(service) == 0
    service.clock.advance(minutes=3)
    service.run("settle")
    trace = service.trace(TRACE_ID)
    assert (trace["partial"], trace["outcome"]) == (True, "answered")
    export(service, span(1, error="too late"))
    assert (service.trace(TRACE_ID)["partial"], counts(service.rates()["error"])) == (False, (1, 1))


@pytest.mark.parametrize("entry", [{"kind": SERVER}, {"flags": 0x300}])
def test_an_entry_span_with_a_remote_parent_is_the_root(lite, entry):
    export(lite, span(1, 77, **entry), llm())
    assert lite.trace(TRACE_ID)["partial"] is False


def test_across_services_the_app_is_that_of_the_topmost_step(lite):
    export(lite, span(4, 2, kind=SERVER), retriever(5, 4), service="search")
    export(lite, span(1, kind=SERVER), service="gateway")
    export(lite, span(2, 1, kind=SERVER), llm(6, 2), **{"deployment.environment": "staging"})
    trace = lite.trace(TRACE_ID)
    assert (trace["app"], trace["environment"]) == ("desk", "staging")
    assert (requests(lite), requests(lite, "search"), requests(lite, "gateway")) == (1, 0, 0)


def test_a_failed_entry_span_counts_only_on_a_route_that_usually_leads_to_a_model(service):
    export(service, span(1, name="POST /ask"))
    export(service, llm())
    export(service, span(1, name="GET /health", error="500", traceId="2" * 32))
    export(service, span(1, None, {"gen_ai.operation.name": "create_agent"}, traceId="3" * 32))
    export(service, span(1, name="POST /ask", error="the database is down", traceId=OTHER))
    assert counts(service.rates()["error"]) == (1, 2)
    assert service.trace(OTHER)["first_failure"] == "end_to_end"


def test_the_settings_can_name_such_a_route(start, sqlite_url):
    service = start(sqlite_url, apps={"desk": {"routes": ["/ask"]}})
    export(service, span(1, None, {"http.route": "/ask", "http.method": "POST"}, error="down"))
    assert counts(service.rates()["error"]) == (1, 1)


def test_a_call_that_several_spans_report_counts_once(lite):
    agent = {"gen_ai.operation.name": "invoke_agent", "gen_ai.usage.input_tokens": 50}
    export(lite, span(1, None, agent), llm(2), llm(3, 2), llm(4))
    trace = lite.trace(TRACE_ID)
    assert (trace["input_tokens"], len(trace["steps"])) == (50, 2)


def test_a_model_call_that_succeeded_when_retried_is_no_failure(lite):
    export(lite, span(1), llm(2, output="", error="500"), llm(3))
    assert statuses(lite.trace(TRACE_ID))["generation"] == "pass"


def test_what_dropped_attributes_may_hide_is_unverified(lite):
    export(lite, span(1), retriever(), llm(prompt="Only the question", droppedAttributesCount=3))
    found = statuses(lite.trace(TRACE_ID))
    assert (found["context"], found["generation"]) == ("unverified", "unverified")


@pytest.mark.parametrize(
    ("state", "stated", "weight", "source"),
    [
        ("vendor=x,ot=rv:1234;th:c", {"tidegauge.sample_rate": 0.5}, 4, "tracestate"),
        ("ot=th:0", {}, 1, "tracestate"),
        ("", {"tidegauge.sample_rate": 0.5}, 2, "trace"),
        ("ot=th:zz", {}, 10, "settings"),
    ],
)
def test_the_weight_comes_from_the_best_source(start, sqlite_url, state, stated, weight, source):
    service = start(sqlite_url, apps={"desk": {"sample_rate": 0.1}})
    export(service, llm(1, None, more=stated, traceState=state))
    frame = service.get("rates", app="desk")["frame"]
    assert (frame["estimated_requests"], frame["weights"]) == (weight, {source: 1})


def test_attributes_state_what_the_conventions_lack_and_a_bad_one_costs_only_itself(lite):
    case = {"suite": "s", "case": "c", "expected.outcome": "answered", "as_of": "not a date"}
    effect = {
        "layer": "tool",
        "name": "cancel",
        "side_effect": True,
        "approval.granted": False,
        "receipt": "r",
    }
    root, call = ({f"tidegauge.{k}": v for k, v in each.items()} for each in (case, effect))
    export(lite, span(1, None, root), span(2, 1, call), llm())
    trace = lite.trace(TRACE_ID)
    assert trace["layers"]["tool"]["reasons"] == ["effect_after_denial"]
    assert counts(lite.rates(frame="suite")["success"]) == (0, 1)
    assert trace["attributes"]["ignored_fields"][0].startswith("tidegauge.as_of")


def test_the_settings_name_retrievers_and_the_segment(start, sqlite_url):
    app = {"retriever_tools": ["search"], "segment_attribute": "tenant"}
    service = start(sqlite_url, apps={"desk": app})
    search = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "search",
        "gen_ai.tool.call.result": json.dumps([{"id": "p", "text": POLICY}]),
    }
    export(
        service,
        span(1, None, {"tenant": "north"}),
        span(2, 1, search),
        llm(output="It is 600 CNY."),
    )
    trace = service.trace(TRACE_ID)
    assert (trace["segment"], trace["first_failure"]) == ("north", "generation")
    assert statuses(trace)["context"] == "pass"


def test_an_evaluators_calls_are_no_steps_and_scores_go_to_their_frames(service):
    def annotation(kind, **given):
        return {
            f"annotations.0.annotation.{k}": v
            for k, v in ({"annotator_kind": kind} | given).items()
        }

    result = {"gen_ai.evaluation.name": "relevance", "gen_ai.evaluation.score.label": "irrelevant"}
    event = {"name": "gen_ai.evaluation.result", "attributes": pairs(result)}
    judge = {"openinference.span.kind": "EVALUATOR"}
    root = span(1, None, annotation("HUMAN", name="thumbs", score=1))
    export(
        service, root, llm(events=[event]), span(4, 1, judge), llm(5, 4, "I refuse", error="429")
    )
    later = judge | annotation("LLM", name="hallucination", score=1)
    export(
        service,
        span(1, None, later, traceId=OTHER, links=[{"traceId": TRACE_ID}]),
        llm(traceId=OTHER),
    )
    assert [step["output"] for step in service.trace(TRACE_ID)["steps"]] == [ANSWER]
    assert counts(service.rates()["failure.end_to_end"]) == (0, 1)
    assert counts(service.rates(frame="feedback")["satisfaction"]) == (1, 1)
    for name in ("relevance", "hallucination"):
        assert counts(service.rates(frame="judge", judge=f"external:{name}")["pass"]) == (0, 1)


def test_a_trace_of_5000_spans_is_assembled_from_its_batches(service):
    spans = [span(1), *(llm(number) for number in range(2, 5001))]
    for first in range(0, 5000, 512):
        export(service, *spans[first : first + 512])
    service.run("settle")
    assert service.get("rates", app="desk")["tokens"]["input"]["total"] == 4999 * 25


def test_what_traces_do_not_reveal_is_listed_with_its_remedy(service):
    export(service, span(1, None, {"gen_ai.operation.name": "chat"}))
    spots = {spot["gap"]: spot for spot in service.get("ingest")["apps"][0]["blind_spots"]}
    assert spots.keys() == {"content", "retrieval", "version", "user"}
    assert "CAPTURE_MESSAGE_CONTENT" in spots["content"]["remedy"]
    assert len(service.get("report")["apps"][0]["blind_spots"]) == 4
