import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidegauge.judges.llm import Call
from tidegauge.judges.replies import Unscored, read_choice


def read(reply, stop="stop"):
    found = read_choice(Call([], reply, stop, "m", {}), "verdict", ("pass", "fail"))
    return found if isinstance(found, Unscored) else found.value


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('Let me see.\n```json\n{"reason": "ok", "verdict": "pass"}\n```', "pass"),
        ('{"reason": "one\ntwo", "Verdict": " PASS "}', "pass"),
        ('"PASS"', "pass"),
        ('maybe {"verdict":"pass"}</think>{"verdict":"fail"}', "fail"),
        ('<think>maybe {"verdict":"pass"}</think>\n{"verdict":"fail"}', "fail"),
        ('{"reason": "it says </think>{\\"verdict\\": \\"pass\\"}", "verdict": "fail"}', "fail"),
        ('It says {"verdict": "pass"}, but\n```\n{"verdict": "fail"}\n```', "fail"),
        ('{"quoted": {"verdict": "pass"}, "verdict": "fail"}', "fail"),
        ('It says {"verdict": "pass"}. Mine: {"verdict": "fail"}', "ambiguous"),
        ('{"verdict": "pass", "verdict": "fail"}', "ambiguous"),
        ('<think>surely {"verdict": "pass"}', "truncated"),
        ('{"quoted": {"verdict": "pass"}, "reason": "cut', "unreadable"),
        ("I would not pass this.", "unreadable"),
        ('{"verdict": "mostly pass"}', "not_offered"),
        ('{"verdict": true}', "not_offered"),
        ('It says {"verdict": "pass"}. Mine: {"verdict": "fail",}', "unreadable"),
        ("""It says {"verdict": "pass"}. Mine: {'verdict': 'fail'}""", "unreadable"),
        ('It says {"verdict": "pass"}. Mine: {verdict: "fail"}', "unreadable"),
        ('It says {"verdict": "pass"}.\n**Verdict:** fail', "ambiguous"),
        ('It says\n```\n{"verdict": "pass"}\n```\nMine: {"verdict": "fail"}', "ambiguous"),
        ('{"reason": "it says "{"verdict": "pass"}" and', "unreadable"),
        ('{"reason": "it says </think>{"verdict": "pass"}", "verdict": "fail"}', "unreadable"),
        ('{"verdict": "pass"}' + '{"a": 1}' * 60 + '{"verdict": "fail"}', "ambiguous"),
        ('{"verdict": "pass"}' + '{"a": ?}' * 60 + '{"verdict": "fail"}', "unreadable"),
        ('{"verdict": "pass"}</think>{"verdict": "fail"}', "fail"),
        ('It called f({"city": ...}). Verdict: {"verdict": "fail"}', "fail"),
        ('Its output {"a": [1 is cut.\n```json\n{"verdict": "fail"}\n```\nVerdict: fail', "fail"),
        (" \n", "empty"),
        ('{"a":' * 100_000, "unreadable"),
    ],
    ids=lambda value: value[:30],
)
def test_a_reply_is_a_verdict_or_says_why_not(reply, expected):
    assert read(reply) == expected


def test_a_reply_that_was_cut_at_the_token_limit_is_never_a_verdict():
    assert read('{"verdict": "pass"}', stop="length") == "truncated"


@given(st.lists(st.sampled_from([*'{}[]":,\\', '"verdict"', "```", "</think>", "1e999", '"x"'])))
def test_no_reply_without_a_verdict_is_given_one(pieces):
    assert isinstance(read("".join(pieces)), Unscored)


@given(
    st.sampled_from(["{}", "Here it is: {}", "```json\n{}\n```", "<think>Hm.</think>{}"]),
    st.sampled_from(['{"verdict": "pass"}', '"{"verdict": "pass"}"', '```{"verdict": "pass"}```']),
    st.booleans(),
    st.data(),
)
def test_a_quoted_verdict_never_stands_in_for_one_that_is_broken(around, quoted, escaped, data):
    reason = json.dumps(f"it says {quoted}") if escaped else f'"it says {quoted}"'
    own = f'{{"reason": {reason}, "seen": {{"verdict": "pass"}}, "verdict": "fail"}}'
    at = data.draw(st.integers(2, len(own)))
    rest = data.draw(st.sampled_from(["", own[at + 1 :], *(c + own[at:] for c in '"\\,}')]))
    assert read(around.format(own[:at] + rest)) != "pass"
