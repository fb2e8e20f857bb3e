import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidegauge.judges.replies import Unscored, read_choice
from tidegauge.llm import Call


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
