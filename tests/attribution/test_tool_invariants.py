"""The tool invariants as a sender sees them, within a trace and across an app's traces."""

import pytest

from tests.support.samples import counts, rag, statuses, tool


def cancelled(trace_id, *receipts, approved=True, **fields):
    approval = {"id": "approval-1", "granted": True} if approved else None
    trace = rag(id=trace_id, **fields)
    trace["steps"] += [
        tool(side_effect=True, approval=approval, idempotency_key="order-7", receipt=receipt)
        for receipt in receipts
    ]
    return trace


def test_a_correct_answer_beside_an_unapproved_cancellation_fails(lite):
    lite.send(cancelled("t", "r1", approved=False))
    trace = lite.trace("t")
    found = statuses(trace)
    assert (found["generation"], found["tool"], found["end_to_end"]) == ("pass", "fail", "fail")
    assert (trace["outcome"], trace["first_failure"]) == ("answered", "tool")


def test_a_retry_that_returns_the_same_receipt_passes(service):
    service.send(cancelled("first", "r1", "r1"))
    service.send(cancelled("again", "r1"))
    assert counts(service.rates()["failure.tool"]) == (0, 2)


@pytest.mark.parametrize("together", [True, False])
def test_a_second_receipt_fails_the_later_trace_and_names_the_earlier(service, clock, together):
    first, second = cancelled("first", "r1", time=clock.ago(minutes=1)), cancelled("second", "r2")
    for batch in [[second, first]] if together else [[first], [second]]:
        service.send(*batch)
    view = service.trace("second")["layers"]["tool"]
    assert (view["status"], view["reasons"]) == ("fail", ["second_receipt"])
    assert "first" in view["findings"][0]["evidence"]
    assert statuses(service.trace("first"))["tool"] == "pass"


@pytest.mark.parametrize("elsewhere", [{"app": "shop"}, {"environment": "staging"}])
def test_a_key_belongs_to_one_app_and_environment(lite, elsewhere):
    lite.send(cancelled("first", "r1"), cancelled("second", "r2", **elsewhere))
    assert [statuses(lite.trace(each))["tool"] for each in ("first", "second")] == ["pass"] * 2
