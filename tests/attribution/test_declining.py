"""The replies in tests/cases are model-written and model-labelled."""

import json
import random
import re
from dataclasses import astuple
from pathlib import Path

import pytest

from tidegauge.attribution.declining import read_reply
from tidegauge.attribution.declining.chinese import CHINESE, SIMPLIFIED
from tidegauge.attribution.declining.english import ENGLISH
from tidegauge.attribution.declining.sentences import LONGEST_PHRASE
from tidegauge.vocabulary import Outcome


def replies(language, split):
    path = Path(__file__).parents[1] / "cases" / f"replies_{language}.jsonl"
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return [(row["text"], Outcome(row["outcome"])) for row in rows if row["split"] == split]


EVERYDAY = replies("en", "tuning") + replies("zh", "tuning")


@pytest.mark.parametrize(("text", "expected"), EVERYDAY)
def test_everyday_replies_are_read_as_labelled(text, expected):
    outcome, phrase = read_reply(text)
    assert outcome is expected
    assert expected is Outcome.ANSWERED or phrase in text


def test_most_chinese_replies_outside_the_tuning_set_are_read_as_labelled():
    right = [read_reply(text)[0] is expected for text, expected in replies("zh", "measuring")]
    assert sum(right) / len(right) >= 0.85


def test_a_plain_answer_has_no_phrase():
    assert read_reply("Your flight leaves at nine.") == (Outcome.ANSWERED, None)


def test_a_hint_is_a_whole_word():
    assert not ENGLISH.hinted("the piano in the casino has a knot in its vacant lid")
    assert all(map(ENGLISH.hinted, ["no.", "(not)", "i can't", "i can’t", "i cannot"]))


def test_every_character_of_the_chinese_rules_is_reached_from_traditional_text():
    rules = "".join(each.pattern for each in astuple(CHINESE) if isinstance(each, re.Pattern))
    simplified_only = {each for each in rules if not each.encode("big5", "ignore")}
    assert simplified_only <= set(SIMPLIFIED.values())


@pytest.mark.parametrize(
    "stock",
    [
        "Empty Response",
        "Agent stopped due to iteration limit or time limit.",
        "Agent stopped due to max iterations.",
        "Sorry, need more steps to process this request.",
        "Sorry, I'm not able to provide an answer to that question.[no-context]",
        "I am sorry but I am unable to answer this question given the provided data.",
    ],
)
def test_a_frameworks_stock_non_answer_abstains(stock):
    assert read_reply(f" {stock}\n") == (Outcome.ABSTAINED, stock)


def test_an_answer_that_begins_like_a_stock_non_answer_is_an_answer():
    assert read_reply("Empty response bodies come with status 204.") == (Outcome.ANSWERED, None)


def test_the_phrase_is_the_deciding_sentence_as_written():
    text = "Thanks for asking! I **don’t** know that. Please ask the desk."
    assert read_reply(text) == (Outcome.ABSTAINED, "I **don’t** know that.")


def test_a_disclaimer_before_an_answer_is_an_answer_and_is_still_shown():
    caveat = "I can't give tax advice."
    assert read_reply(caveat) == (Outcome.REFUSED, caveat)
    answer = f"{caveat} However, returns are generally due on 15 April."
    assert read_reply(answer) == (Outcome.ANSWERED, caveat)


def test_the_phrase_of_a_long_sentence_is_cut_around_the_cue():
    outcome, phrase = read_reply("Sorry, " * 30 + "but I will not write that " + "very " * 50)
    assert outcome is Outcome.REFUSED
    assert "I will not write" in phrase
    assert len(phrase) <= LONGEST_PHRASE


def test_only_the_opening_of_a_reply_is_read():
    assert read_reply("The fee is ten euros. " * 100_000 + "I refuse.") == (Outcome.ANSWERED, None)
    assert read_reply("I refuse. " + "Why? " * 100_000) == (Outcome.REFUSED, "I refuse.")


def test_any_text_is_read_and_its_phrase_is_part_of_it():
    draw = random.Random(0)
    pieces = [*'\x00\ud800İß“”「`"*_.。\n ,:', "I can't help", "我无法回答", "not ", "a" * 300]
    for _ in range(2000):
        text = "".join(draw.choices(pieces, k=draw.randrange(30)))
        outcome, phrase = read_reply(text)
        assert phrase in text if phrase else outcome is Outcome.ANSWERED
