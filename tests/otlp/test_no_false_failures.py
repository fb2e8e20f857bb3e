"""Pauses, cancellations, unseen content and graders, each beside a real failure that is like it."""

import json

import pytest

from tests.support.samples import ANSWER, POLICY, QUESTION
from tests.support.spans import TRACE_ID, export, llm, retriever, span

TOOL = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "rooms_book"}
CHAT = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "small"}
FINISH = "gen_ai.response.finish_reasons"


def read(service, *spans):
    export(service, *spans)
    trace = service.trace(TRACE_ID)
    return trace["outcome"], trace["first_failure"]


def said(*parts):
    return json.dumps([{"role": "assistant", "parts": parts}])


@pytest.mark.parametrize(
    "error",
    [
        "GraphInterrupt((Interrupt(value='Go on?'),))",
        "langgraph.errors.NodeInterrupt: Go on?",
        '[{"value": "Go on?"}]\n\nGraphInterrupt: [{"value": "Go on?"}]',
        "pydantic_ai.exceptions.ApprovalRequired",
        "ParentCommand: Command(graph='parent', goto='billing')",
    ],
)
def test_a_pause_that_reaches_the_root_is_no_error(lite, error):
    spans = span(1, error=error), span(2, 1, TOOL, error=error)
    assert read(lite, *spans) == ("undetermined", None)


def test_a_pause_that_langfuse_marks_by_its_level_is_no_error(lite):
    said = {"type": "tool", "level": "ERROR", "status_message": "(Interrupt(value='Go on?'),)"}
    paused = {f"langfuse.observation.{key}": value for key, value in said.items()}
    assert read(lite, span(1), span(2, 1, paused)) == ("undetermined", None)


@pytest.mark.parametrize(
    ("status", "error", "reading"),
    [
        (200, "GeneratorExit", ("undetermined", None)),
        (200, "asyncio.exceptions.CancelledError", ("undetermined", None)),
        (200, "AbortError: The operation was aborted due to timeout", ("answered", "generation")),
        (504, "CancelledError", ("answered", "generation")),
    ],
)
def test_only_the_callers_cancellation_is_no_error(lite, status, error, reading):
    root = span(1, attributes={"http.response.status_code": status})
    assert read(lite, root, llm(output="The", more={FINISH: "error"}, error=error)) == reading


@pytest.mark.parametrize("limit", [256, 333])
def test_a_prompt_cut_at_a_limit_drops_no_documents(lite, limit):
    prompt = json.dumps([{"role": "user", "content": "Be brief. " * 50 + POLICY}])[:limit]
    assert read(lite, span(1), retriever(), llm(prompt=prompt)) == ("answered", None)


@pytest.mark.parametrize(
    "hidden",
    [
        {"llm.output_messages.0.message.content": "__REDACTED__", "output.value": "{}"},
        {"output.value": '{"choices": [{"message": {"content": null, "audio": {"id": "a"}}}]}'},
        {"llm.output_messages.0.message.contents.0.message_content.type": "image"},
    ],
)
def test_a_reply_that_is_hidden_or_not_text_is_not_empty(lite, hidden):
    call = {"openinference.span.kind": "LLM", "llm.output_messages.0.message.role": "assistant"}
    assert read(lite, span(1), span(2, 1, call | hidden)) == ("undetermined", None)


def test_an_mcp_error_on_a_child_span_fails_the_tool(lite):
    child = span(3, 2, {"mcp.method.name": "tools/call"}, name="tools/call book", error="read-only")
    assert read(lite, span(1), span(2, 1, TOOL), child, llm(4)) == ("answered", "tool")
    assert [step["layer"] for step in lite.trace(TRACE_ID)["steps"]] == ["tool", "generation"]


def test_parallel_calls_in_messages_of_their_own_are_one_selection(lite):
    calls = [{"role": "assistant", "tool_calls": [{"id": n, "name": n}]} for n in ("tide", "sun")]
    export(lite, span(1), llm(output=json.dumps(calls)))
    assert lite.trace(TRACE_ID)["steps"][0]["choice"] == ["tide", "sun"]


def test_a_call_seen_by_two_tracers_without_a_response_id_counts_once(lite):
    other = {"openinference.span.kind": "LLM", "llm.token_count.prompt": 25}
    export(lite, span(1), llm(), span(3, 1, other, spanId="f" * 16))
    assert lite.trace(TRACE_ID)["input_tokens"] == 25


@pytest.mark.parametrize("fields", [{}, {"droppedEventsCount": 3}])
def test_a_failed_call_without_content_is_not_taken_for_a_retry(lite, fields):
    failed = span(2, 1, CHAT, error="overloaded", **fields)
    assert read(lite, span(1), failed, span(3, 1, CHAT)) == ("undetermined", "generation")


def test_spring_ais_failed_tool_is_named(lite):
    tool = {"spring.ai.kind": "tool_call", "spring.ai.tool.definition.name": "renew"}
    assert read(lite, span(1), span(2, 1, tool, error="down"), llm()) == ("answered", "tool")
    assert lite.trace(TRACE_ID)["steps"][0]["name"] == "renew"


def test_a_hosted_agents_reply_is_its_last_message(lite):
    run = [{"role": "assistant", "tool_calls": [{"name": "search"}]}, {"content": ANSWER}]
    agent = {"gen_ai.operation.name": "invoke_agent", "gen_ai.output.messages": json.dumps(run)}
    assert read(lite, span(1, attributes=agent)) == ("answered", None)


@pytest.mark.parametrize("verdict", ["yes", "unsafe\nS2", "4/5", '{"score": 0.85}', "Score: 9"])
def test_a_last_call_that_grades_the_reply_is_a_models_verdict(lite, verdict):
    reply = "I couldn't find that in the policy."
    grader = llm(4, prompt=f"Grade the answer.\n{QUESTION}\n{reply}", output=said(verdict))
    assert read(lite, span(1), retriever(), llm(output=reply), grader) == ("abstained", None)
    trace = lite.trace(TRACE_ID)
    last = trace["steps"][-1]
    assert (last["layer"], last["checked_by"], last["reason"]) == ("end_to_end", "model", verdict)
    assert trace["input_tokens"] == 50


def test_a_last_call_that_rewrites_the_reply_is_the_answer(lite):
    rewriter = llm(4, prompt=f"Shorten this answer.\n{ANSWER}", output="The cap is 987 EUR.")
    assert read(lite, span(1), retriever(), llm(), rewriter) == ("answered", "generation")
