import html
import json
import random
import textwrap

import pytest

from tidegauge.attribution import passages
from tidegauge.attribution.allowance import Allowance
from tidegauge.attribution.searching import Searchable


def reached(passage, context):
    return passages.arrival(passage, Searchable(context, Allowance())).reached


def cut_figure(passage, context):
    return passages.arrival(passage, Searchable(context, Allowance())).cut


def quotes(source, quote):
    return passages.quotes(Searchable(source, Allowance()), quote)


HOTEL = "The hotel limit is 750 CNY per night."
CHINESE = "住宿限额为每晚750元，超出部分由员工自理。"
PREAMBLE = "This policy applies to all staff who travel on the company's business in 2024. "
POLICY = f'{PREAMBLE}{HOTEL}\nMeals & "extras" need a receipt. Book through the travel desk.'
LONG_CLAUSE = "is the most that staff may spend on a room" + ", at home or abroad" * 8 + "."


def prompt(context):
    return (
        f"Context:\n{context}\n\nQuestion: What is the hotel limit per night? 住宿限额为每晚多少？"
    )


REACHED = [
    (HOTEL, HOTEL),
    ("Closed.", "Closed."),
    (POLICY, textwrap.fill(POLICY, 30)),
    (POLICY, json.dumps(POLICY)),
    (POLICY, html.escape(POLICY)),
    (POLICY, POLICY[:70] + "..."),
    (POLICY, HOTEL),
    ("The refund window is 10-15 days.", "The refund window is 10-\n15 days."),
    (CHINESE, json.dumps(CHINESE)),
    (CHINESE, json.dumps(json.dumps(CHINESE))),
    (CHINESE, "\n".join(textwrap.wrap(CHINESE, 5))),
    (CHINESE, "住宿限额为每晚750元"),
    (HOTEL, "The hotel limit is 750 CNY"),
    (
        "The travel policy was revised in 2024 after a review.",
        "The travel policy was revised in 2024",
    ),
    ("差旅政策最近一次修订于2024年。", "差旅政策最近一次修订于2024"),
    ("The travel desk is in room 12 upstairs.", "The travel desk is in room 12"),
    ("Tier 1 may spend 600 CNY. Tier 2 may spend 750 CNY.", "Tier 1 may spend 600 CNY."),
]

NOT_REACHED = [
    (HOTEL, ""),
    (CHINESE, ""),
    (" ", HOTEL),
    (f"{HOTEL} Book through the travel desk.", "I could not book through the travel site"),
    (f"600 CNY {LONG_CLAUSE}", f"750 CNY {LONG_CLAUSE}"),
    (f"What is the hotel limit per night? {HOTEL}", ""),
    ("住宿限额为每晚750元。", "住宿限额为每晚750元吗？"),
    ("The hotel limit is 75", HOTEL),
    *((HOTEL.replace("750", other), HOTEL) for other in ("600", "75", "7500", "760", "750.5")),
    (HOTEL.replace("CNY", "USD"), HOTEL),
    (CHINESE.replace("750", "600"), CHINESE),
    (POLICY.replace("750", "600"), POLICY),
    (POLICY.replace("750", "600"), PREAMBLE + "The hotel limit is 750"),
]

CUT = [
    (HOTEL, "The hotel limit is 750", "750 CNY"),
    (HOTEL, "The hotel limit is 75...", "750 CNY"),
    (HOTEL, "The hotel limit is 750\nContact: the desk", "750 CNY"),
    (HOTEL, "The hotel limit is 750\n2. Meals", "750 CNY"),
    (POLICY, PREAMBLE + "The hotel limit is 750", "750 CNY"),
    (POLICY, "The hotel limit is 750", "750 CNY"),
    (CHINESE, "住宿限额为每晚750", "750元"),
    (CHINESE, json.dumps("住宿限额为每晚750"), "750元"),
    ("The yearly budget is $1,200 a head.", "The yearly budget is $1,2", "$1,200"),
    ("The yearly budget is 1.2 million USD.", "The yearly budget is 1.2", "1.2 million USD"),
    ("The service charge is 15% of the bill.", "The service charge is 15", "15%"),
]

QUOTES = [
    (HOTEL, "“the HOTEL  limit is ７５０ CNY.”", True),
    (POLICY, "This policy applies … 750 CNY [...] need a receipt!", True),
    (POLICY, "the company’s business", True),
    (CHINESE, "「住宿限额为每晚 750 元……员工自理」", True),
    (POLICY, "need a receipt ... This policy applies", False),
    (HOTEL, "The hotel limit is 75", False),
    (HOTEL, "The hotel limit is 600 CNY", False),
]


@pytest.mark.parametrize(("passage", "context"), REACHED)
def test_a_passage_reaches_the_prompt_reshaped_or_in_part(passage, context):
    assert reached(passage, prompt(context))
    assert cut_figure(passage, prompt(context)) is None


@pytest.mark.parametrize(("passage", "context"), NOT_REACHED)
def test_a_question_or_a_sibling_is_not_the_passage(passage, context):
    assert not reached(passage, prompt(context))
    assert cut_figure(passage, prompt(context)) is None


@pytest.mark.parametrize(("passage", "context", "figure"), CUT)
def test_a_cut_figure_is_named_with_its_unit(passage, context, figure):
    assert reached(passage, prompt(context))
    assert cut_figure(passage, prompt(context)) == figure


@pytest.mark.parametrize(("source", "quote", "found"), QUOTES)
def test_a_quote_keeps_the_words_and_their_order(source, quote, found):
    assert quotes(source, quote) is found


def test_many_passages_are_told_apart_in_one_long_prompt():
    rules = [f"Branch {n} may spend {n * 7} CNY per night." for n in range(2000)]
    context = Searchable(prompt("\n".join(rules[::2])), Allowance())
    assert [rule for rule in rules if passages.arrival(rule, context).reached] == rules[::2]


def test_a_cut_is_reported_only_for_a_passage_that_reached():
    pieces = [
        *"0179,.? \n\\元万。İ\ud800",
        "\\u",
        "\\ud83d",
        "&#99999999;",
        " CNY",
        "the limit is ",
    ]
    draw = random.Random(1)
    for _ in range(2000):
        passage = "".join(draw.choices(pieces, k=draw.randrange(14)))
        context = prompt(passage[: draw.randrange(40)])
        assert cut_figure(passage, context) is None or reached(passage, context)
        assert quotes(passage, passage)
