import json

import pytest

from tests.support.samples import statuses
from tests.support.spans import TRACE_ID, export, llm, span

OPERATION = "gen_ai.operation.name"


def read(service, *spans):
    export(service, *spans)
    return service.trace(TRACE_ID)


def layers(trace):
    return [step["layer"] for step in trace["steps"]]


def observation(kind, **given):
    texts = {key: v if isinstance(v, str) else json.dumps(v) for key, v in given.items()}
    return {f"langfuse.observation.{key}": v for key, v in (texts | {"type": kind}).items()}


@pytest.mark.parametrize(
    "given", [{"db.system": "Pinecone"}, {"db.system": "chromadb"}, {"db.system.name": "Qdrant"}]
)
def test_a_vector_store_is_known_by_its_name_in_any_case(lite, given):
    trace = read(lite, span(1), span(3, 1, given, name="index.query", error="unreachable"))
    assert trace["first_failure"] == "retrieval"


def test_langfuses_trace_attributes_describe_the_request(lite):
    given = {
        "user.id": "ana",
        "session.id": "s1",
        "release": "2.1",
        "environment": "staging",
        "trace.input": "Is it far?",
        "trace.output": "It is near.",
    }
    root = observation("span") | {f"langfuse.{key}": value for key, value in given.items()}
    trace = read(lite, span(1, None, root), llm())
    fields = ("user", "session", "version", "environment", "input", "output")
    assert [trace[field] for field in fields] == list(given.values())


def test_langfuses_root_needs_no_parent_to_arrive(lite):
    root = observation("span") | {"langfuse.internal.is_app_root": True}
    assert read(lite, span(1, 77, root), llm())["partial"] is False


def test_tools_that_langfuse_lists_among_the_messages_are_the_options(lite):
    offered = {"role": "tool", "content": {"type": "function", "function": {"name": "get_order"}}}
    call = observation(
        "generation",
        input=[{"role": "user", "content": "Where is it?"}, offered],
        output={"role": "assistant", "content": "", "tool_calls": [{"name": "drop", "args": {}}]},
    )
    trace = read(lite, span(1, None, call))
    assert (trace["steps"][0]["options"], trace["first_failure"]) == (["get_order"], "selection")


def test_json_that_a_model_wrote_is_its_answer_in_langfuse(lite):
    call = observation("generation", input="Total?", output='{"total": "unknown"}')
    assert read(lite, span(1, None, call))["steps"][0]["output"] == '{"total": "unknown"}'


@pytest.mark.parametrize(("said", "failure"), [('{"a": "b"}', None), ("Sure!", "generation")])
def test_vercels_generate_object_must_give_json(lite, said, failure):
    call = {"ai.operationId": "ai.generateObject.doGenerate", "ai.response.object": said}
    assert read(lite, span(1, None, call))["first_failure"] == failure


def test_vercels_embedding_is_a_step_only_when_it_fails(lite):
    embed = {"ai.operationId": "ai.embed.doEmbed"}
    assert layers(read(lite, span(1), span(5, 1, embed), llm())) == ["generation"]
    assert statuses(read(lite, span(6, 1, embed, error="429")))["retrieval"] == "fail"


def adk_call(number, parent, part):
    response = json.dumps({"content": {"role": "model", "parts": [part]}})
    given = {"gcp.vertex.agent.llm_request": "{}", "gcp.vertex.agent.llm_response": response}
    return span(number, parent, given, name="call_llm")


def test_an_adk_agent_that_takes_over_makes_calls_of_its_own(lite):
    merged = {OPERATION: "execute_tool", "gcp.vertex.agent.event_id": "e1"}
    trace = read(
        lite,
        span(1),
        adk_call(2, 1, {"function_call": {"name": "transfer_to_agent", "args": {}}}),
        span(3, 2, merged, name="execute_tool (merged)"),
        span(4, 2, {OPERATION: "invoke_agent"}, name="invoke_agent billing"),
        adk_call(5, 4, {"text": "It is paid."}),
    )
    assert layers(trace) == ["selection", "generation"]
