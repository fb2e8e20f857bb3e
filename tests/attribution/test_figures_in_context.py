"""What stands around a figure, in the answer or in the evidence, says what it is."""

import pytest

from tests.attribution.test_assess import said
from tests.support.samples import context, generation, rag, retrieval
from tidegauge.attribution.figures import check_figures

TABLE = """In millions
| | 2022 | 2021 |
| Net sales | 34,229 | 35,355 |
| Inventories | 5,372 | 4,985 |
| EPS | 10.18 | 10.12 |"""

RIGHT_THEN_WRONG = [
    (TABLE, "{} * 5,372 / 34,229 = 57.28 days", "365", "375"),
    (TABLE, "5,372 / 34,229 = {}% (rounded to 2 decimal places).", "15.69", "16.69"),
    (TABLE, "Sales fell from ${} to $34.2 billion.", "35.4", "37.4"),
    (TABLE, "Sales were ${}-35 billion.", "34", "31"),
    (TABLE, "Sales were between $34 and ${} billion.", "36", "38"),
    (TABLE, "Item 8 of 3M's 10-K has {} for the twelve months ended 2022.", "5,372", "5,972"),
    (TABLE, "Over the 2-year period it had {} units.", "5,372", "3M"),
    (TABLE, "EPS rose {} cents, from $10.12 to $10.18.", "6", "9"),
    ('{"flights": [{"no": "A"}, {"no": "B"}]}', "I found {} flights.", "2", "3"),
    ('{"amount_cents": 4990}', "You paid ${}.", "49.90", "94.90"),
    ('{"duration_minutes": 135}', "It takes 2 hours {} minutes.", "15", "35"),
    ('{"distance_m": 12400}', "It is {} km away.", "12.4", "124"),
    ('{"card": "card_7815826"}', "The card ending in {}.", "5826", "7815"),
    ('{"phone": "+14155550132"}', "Call (415) 555-{}.", "0132", "0123"),
    ("id,qty,price\n7,120,340", "The price is ${}.", "340", "430"),
]


@pytest.mark.parametrize(("evidence", "answer", "right", "wrong"), RIGHT_THEN_WRONG)
def test_the_right_figure_passes_where_a_wrong_one_fails(evidence, answer, right, wrong):
    assert check_figures(answer.format(right), [evidence]) == ((), ())
    assert check_figures(answer.format(wrong), [evidence]).unsupported


@pytest.mark.parametrize(
    ("evidence", "answer", "fails"),
    [
        (TABLE, "Net sales in 2022 were $38,410 million, a decrease from 2021.", True),
        (TABLE, "Net sales totaled $38,410 million in 2022.", True),
        (TABLE, "Net sales totaled $69,584 million over the two years.", False),
        ('{"refund": 49.9}', "Your total refund is $75.00.", True),
        ('{"refund": 49.9, "shipping": 25.1}', "Your total refund is $75.00.", False),
    ],
)
def test_a_stated_level_is_no_result_unless_there_is_something_to_add(evidence, answer, fails):
    verdict = check_figures(answer, [evidence])
    assert (bool(verdict.unsupported), bool(verdict.unshown)) == (fails, not fails)


def test_a_prompt_that_is_also_given_as_turns_is_judged_as_if_it_were_not():
    """Spans show a model's input both ways."""
    answer = "Net sales totaled $38,410 million in 2022."
    steps = [retrieval(documents=[{"text": TABLE}]), context(text=f"Be brief.\n{TABLE}")]
    trace = rag(answer, steps=[*steps, generation(answer)])
    turns = [{"role": "system", "text": "Be brief."}, {"role": "user", "text": TABLE}]
    verdicts = {said(each, "generation") for each in (trace, trace | {"conversation": turns})}
    assert verdicts == {"fail unsupported_figure ungrounded"}
