import json

import pytest

from tests.support.spans import TRACE_ID, export, llm, retriever, span

GPT = {"gen_ai.request.model": "gpt-4o", "gen_ai.usage.output_tokens": 10}


def models(service):
    return {row["key"]: row for row in service.get("usage", app="desk", by="model")["rows"]}


def test_steps_keep_their_spans_time_and_tokens(lite):
    cached = GPT | {"gen_ai.usage.cache_read.input_tokens": 20}
    export(lite, span(1), retriever(), llm(more=cached))
    search, *_, reply = lite.trace(TRACE_ID)["steps"]
    assert (search["start_ms"], search["latency_ms"]) == (1, 0.1)
    kept = [reply[key] for key in ("start_ms", "input_tokens", "output_tokens", "cached_tokens")]
    assert kept == [2, 25, 10, 20]
    assert models(lite)["gpt-4o"]["cost"] == pytest.approx((5 * 2.5 + 20 * 1.25 + 10 * 10) / 1e6)


@pytest.mark.parametrize(
    ("stated", "cost"),
    [
        ({"llm.cost.total": 0.25}, 0.25),
        ({"gen_ai.usage.cost": "0.25"}, 0.25),
        ({"tidegauge.cost": 0.25}, 0.25),
        ({"gen_ai.cost.total_cost": 0.25}, 0.25),
        ({"gen_ai.cost.total_cost": 0.0}, None),
        ({"llm.cost.total": -1.0}, None),
        (
            {
                "langfuse.observation.type": "generation",
                "langfuse.observation.cost_details": json.dumps({"input": 0.2, "output": 0.05}),
            },
            0.25,
        ),
    ],
)
def test_a_senders_own_cost_is_taken(lite, stated, cost):
    export(lite, span(1), llm(more={"gen_ai.request.model": "homemade"} | stated))
    assert models(lite)["homemade"]["cost"] == cost


def test_a_retried_call_took_the_time_and_tokens_of_both_attempts(lite):
    export(lite, span(1), llm(2, more=GPT, error="timeout"), llm(3, more=GPT))
    [reply] = lite.trace(TRACE_ID)["steps"]
    assert (reply["latency_ms"], reply["input_tokens"]) == (1.1, 50)


def test_a_guardrails_tokens_are_counted_as_unpriced(lite):
    guardrail = span(4, 1, {"openinference.span.kind": "GUARDRAIL"})
    export(lite, span(1), llm(more=GPT), guardrail, llm(5, 4, "safe", more=GPT))
    counted = [(row["input_tokens"], row["unpriced_calls"]) for row in models(lite).values()]
    assert sorted(counted) == [(25, 0), (25, 1)]
