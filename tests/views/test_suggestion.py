import pytest

from tests.support.samples import answer, context, error, generation, rag, retrieval, tool
from tidegauge.views.suggestion import suggest
from tidegauge.views.trace_view import look_up

WRONG, DECLINED = "It is 900 CNY.", "I don't know."
ANSWERED = {"outcome": "answered"}
NOT_OFFERED = {"layer": "selection", "options": ["search"], "choice": "delete"}
LOOP = [tool("search", arguments={"q": "hotel"}, result="nothing")] * 8


@pytest.mark.parametrize(
    ("trace", "judged_wrong", "expected"),
    [
        (error(), False, ANSWERED),
        (rag(WRONG), False, {"not_contains": ["900"]}),
        (rag("You may stay 9 nights."), False, {"not_contains": ["9 nights"]}),
        (answer(output=WRONG, steps=[retrieval(), context("Hi"), generation(WRONG)]), False, {}),
        (answer(steps=[NOT_OFFERED]), False, {"not_tools": ["delete"]}),
        (answer(steps=LOOP), False, ANSWERED | {"max_calls": 3}),
        (answer(steps=[retrieval(documents=[])]), False, {}),
        (answer(steps=[tool(side_effect=True, receipt=1, approval={"granted": False})]), False, {}),
        (answer(output=DECLINED), False, {"outcome": "abstained"}),
        (answer(output=DECLINED), True, ANSWERED),
        (rag(WRONG, suite="s", case="c", expected={"contains": "7"}), False, {"contains": ("7",)}),
    ],
)
def test_only_what_a_right_answer_would_meet_is_suggested(lite, trace, judged_wrong, expected):
    lite.send(trace | {"id": "t"})
    with lite.runtime.database.read() as db:
        found = suggest(look_up(db, "t", lite.runtime.settings), judged_wrong=judged_wrong)
    assert {name: each.value for name, each in found.items()} == expected
