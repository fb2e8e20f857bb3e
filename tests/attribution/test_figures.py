import random

import pytest

from tidegauge.attribution.allowance import Allowance
from tidegauge.attribution.figures import check_figures, unmentioned
from tidegauge.attribution.searching import Searchable

SAME_VALUE = [
    ("1,200 CNY", "1200"),
    ("１２００元", "1,200"),
    ("1200元", "１，２００元"),
    ("$1200.00", "1.2k"),
    ("1,200,000", "1.2 million"),
    ("1200 EUR", "1 200 EUR"),
    ("1 200 EUR", "1200"),
    ("1.200,50 EUR", "1200.5"),
    ("12000元", "1.2万元"),
    ("1万2千元", "12000"),
    ("1.2亿元", "一亿两千万"),
    ("2500元", "两千五"),
    ("105元", "一百零五元"),
    ("限额为750元", "限额为七百五十元"),
    ("限额为七百五十元", "限额为750元"),
    ("750元", r'{"text": "\u4e3a750\u5143"}'),
    ("750 CNY", r"limit:\n750"),
    ("750 CNY", "CNY750"),
    ("750 CNY", '{"limits":[600,750]}'),
    ("$45", '{"fees": [45, 60]}'),
    ("12 days", "twelve days"),
    ("750 dollars", "seven hundred and fifty dollars"),
    ("five days", "5 days"),
    ("14 days", "two weeks"),
    ("12 months", "for a year"),
    ("15%", "a rate of 0.15"),
    ("15%", "百分之十五"),
    ("2:30 PM", "2024-05-03T14:30:00"),
    ("14:00", "2 p.m."),
    ("下午2点", "14:00"),
    ("14:30", "下午2点30分"),
    ("May 3rd, 2024", "2024-05-03"),
    ("2024-05-03", "3 May 2024"),
    ("2024年5月3日", "2024/05/03"),
    ("from 1914 to 1918", "1914–18"),
    ("3 million", "3 to 5 million"),
    ("1.2 million", "1,234,567"),
    ("about 1,200", "1,187"),
    ("750 CNY/night × 2 nights = 1,500 CNY", "750 CNY a night, for 2 nights"),
]

NO_CLAIM = [
    "1. Ask.\n2. Wait.\n  3) Pay.\n**4. Leave.**",
    "步骤：1、申请；2、审批。（3）付款",
    "There are 2 ways:\n1. Ask.\n2. Wait.",
    "Yes [1], [2, 3], [doc-2], 【4】, [^5] (source 6).",
    "See https://example.com/2024/750?page=3 on HAT170, ORD-2024-0017 and order #881.",
    "十分感谢，万一有问题，请第三天再试一次。",
    "The desk is open 24/7 [policy.pdf, p. 3].",
    "One day you may have two options.",
]

WRONG = [
    ("750 CNY", "600 CNY", "750"),
    ("75 CNY", "750 CNY", "75"),
    ("7500 CNY", "750 CNY", "7500"),
    ("760 CNY", "750 CNY", "760"),
    ("about 760 CNY", "750 CNY", "760"),
    ("200 CNY", "1,200 CNY", "200"),
    ("1.2 CNY", "1.2 million CNY", "1.2"),
    ("750万元", "750元", "750万"),
    ("限额为７５０元", "限额为600元", "７５０"),
    ("限额为七百五十元", "限额为600元", "七百五十"),
    ("CNY750", "CNY600", "750"),
    ("Limit: 75. Ask first.", "750", "75"),
    ("3 days", "5 days", "3"),
    ("three days", "5 days", "three"),
    ("3 days", "[3] Document 3, of 2024-05-03:\n3. It takes 5 days.", "3"),
    ("15%", "20%", "15"),
    ("3:30 pm", "14:30", "3:30 pm"),
    ("2025-05-03", "2024-05-03", "2025-05-03"),
    ("1350 CNY", "600 CNY or 750 CNY", "1350"),
    ("750 × 2 = 1,600 CNY", "750 CNY, 2 nights", "1,600"),
    ("12345678901234567891", "12345678901234567890", "12345678901234567891"),
]

MENTIONS = [
    ("The limit is 1,200 CNY.", "1200", True),
    ("The limit is 1200.00  cny.", "1,200 CNY", True),
    ("限额为７５０ 元", "750元", True),
    ("限额为七百五十元", "750元", True),
    ("It takes three days.", "3 days", True),
    ("Ask your\nMANAGER.", "your manager", True),
    ("Order #881 left on 2024-05-03.", "881", True),
    ("It left on 2024-05-03.", "2024", True),
    ("The limit is 7500.", "750", False),
    ("The limit is 1,750.", "750", False),
    ("The limit is 750.5.", "750", False),
    ("限额为750万元", "750", False),
    ("限额为七百五十元", "五十元", False),
    ("It takes 5 days [3].", "3", False),
    ("The limit is 750 USD.", "750 CNY", False),
]


def unsupported_figures(answer, evidence):
    return list(check_figures(answer, evidence).unsupported)


@pytest.mark.parametrize(("answer", "evidence"), SAME_VALUE)
def test_a_figure_is_supported_by_its_value_in_any_spelling(answer, evidence):
    assert unsupported_figures(answer, ["Be brief.", evidence]) == []
    assert unsupported_figures(answer, ["Be brief."]) != []


@pytest.mark.parametrize("answer", NO_CLAIM)
def test_marks_names_and_turns_of_phrase_need_no_support(answer):
    assert unsupported_figures(answer, []) == []


@pytest.mark.parametrize(("answer", "evidence", "figure"), WRONG)
def test_a_wrong_figure_is_reported_as_spelled(answer, evidence, figure):
    assert unsupported_figures(answer, [evidence]) == [figure]


def test_each_wrong_figure_is_reported_once_in_order():
    assert unsupported_figures("five days, $9, $7 or $9", ["$7"]) == ["five", "9"]


def mentions(text, expected):
    return not list(unmentioned(Searchable(text, Allowance()), [expected]))


@pytest.mark.parametrize(("text", "expected", "found"), MENTIONS)
def test_a_mention_matches_figures_whole_and_by_value(text, expected, found):
    assert mentions(text, expected) is found


def test_any_text_supports_and_mentions_itself():
    pieces = [*"0123456789０٣²,.:-/ %$[]()万千十两点半元年km\n\ud800", "pm", " two ", "9" * 400]
    draw = random.Random(1)
    for _ in range(2000):
        text = "".join(draw.choices(pieces, k=draw.randrange(12)))
        assert unsupported_figures(text, [text]) == []
        assert mentions(text, text)
