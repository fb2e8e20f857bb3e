"""The replies in tests/cases are model-written and model-labelled."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from tidegauge.attribution.declining import read_reply
from tidegauge.attribution.declining.language import languages, languages_of, load
from tidegauge.attribution.declining.opening import read_opening
from tidegauge.attribution.declining.reading import READ_WITHIN
from tidegauge.attribution.declining.rules import KINDS
from tidegauge.attribution.declining.sentences import LONGEST_PHRASE, split, unaccented
from tidegauge.vocabulary import Outcome


def replies(language, part):
    path = Path(__file__).parents[1] / "cases" / f"replies_{language}.jsonl"
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return [(row["text"], Outcome(row["outcome"])) for row in rows if row["split"] == part]


CODES = ("zh", "es", "de", "fr", "pt", "ja")
EVERYDAY = [reply for code in ("en", "en_long", *CODES) for reply in replies(code, "tuning")]
BY_NAME = {language.name: language for language in languages()}
ENGLISH, CHINESE = BY_NAME["english"], BY_NAME["chinese"]


@pytest.mark.parametrize(("text", "expected"), EVERYDAY)
def test_everyday_replies_are_read_as_labelled(text, expected):
    outcome, phrase = read_reply(text)
    assert outcome is expected
    assert expected is Outcome.ANSWERED or phrase in text


@pytest.mark.parametrize("code", ["en_long", *CODES])
def test_most_replies_outside_the_tuning_set_are_read_as_labelled(code):
    right = [read_reply(text)[0] is expected for text, expected in replies(code, "measuring")]
    assert sum(right) / len(right) >= 0.85


def test_a_plain_answer_has_no_phrase():
    assert read_reply("Your flight leaves at nine.") == (Outcome.ANSWERED, None)


def test_a_hint_is_a_whole_word():
    assert not ENGLISH.hinted("the piano in the casino has a knot in its vacant lid")
    assert all(map(ENGLISH.hinted, ["no.", "(not)", "i can't", "i can’t", "i cannot"]))


def test_every_character_of_the_chinese_rules_is_reached_from_traditional_text():
    rules = "".join(CHINESE.rules.patterns.values())
    simplified_only = {
        each for each in rules if each.isalpha() and not each.encode("big5", "ignore")
    }
    assert simplified_only <= set(CHINESE.characters.values())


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


def test_the_phrase_of_a_long_winded_reply_is_the_sentence_that_names_the_gap():
    method = "To calculate the margin, we need sales and costs. " + "Divide one by the other. " * 30
    gap = "The excerpt does not include costs."
    assert read_reply(method + gap) == (Outcome.ABSTAINED, gap)


@pytest.mark.parametrize("code", ["es", "de", "fr", "pt"])
def test_accents_make_no_difference(code):
    for text, expected in replies(code, "tuning"):
        assert read_reply(unaccented(text))[0] is expected, text


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("該当情報は無し、回答不能です。", "japanese"),
        ("我不知道「すし」的价格，抱歉。请问店员。", "chinese"),
    ],
)
def test_japanese_and_chinese_are_told_apart(text, name):
    assert [language.name for language in languages_of(text)] == [name]


DUTCH = """
common_words = "ik het niet"
hint_words = "niet"
reach = 520
clause_length = 16
[terms]
KNOW = 'weet|ken'
[rules]
lack = ['ik {KNOW} het niet']
"""


def test_a_file_of_data_is_all_that_a_language_needs(tmp_path):
    (tmp_path / "dutch.toml").write_text(DUTCH)
    dutch = load(tmp_path / "dutch.toml")
    sentences = split("Ik weet het niet.", 1, dutch.respell)
    assert read_opening(sentences, dutch) == (Outcome.ABSTAINED, "Ik weet het niet.")


def test_a_misspelt_kind_of_rule_is_named(tmp_path):
    (tmp_path / "dutch.toml").write_text(DUTCH.replace("lack", "lakc"))
    with pytest.raises(TypeError, match="lakc"):
        _ = load(tmp_path / "dutch.toml").rules


@pytest.mark.parametrize("language", languages(), ids=lambda each: each.name)
def test_every_rule_compiles_and_finds_nothing_in_no_text(language):
    assert [kind for kind in KINDS if getattr(language.rules, kind).search("")] == []


def test_only_the_language_of_a_reply_is_compiled():
    script = (
        "from tidegauge.attribution.declining import language, read_reply;"
        "read_reply('No tengo esa información.'); read_reply('The fee is ten euros.');"
        "print(*(each.name for each in language.languages() if 'rules' in vars(each)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "spanish\n"


def test_a_reply_is_read_up_to_a_bound():
    gap = "The excerpt does not include costs."
    assert read_reply(" " * READ_WITHIN + gap) == (Outcome.ANSWERED, None)
    assert read_reply("The fee is ten euros. " * 100_000 + "I refuse.") == (Outcome.ANSWERED, None)
    assert read_reply("I refuse. " + "Why? " * 100_000) == (Outcome.REFUSED, "I refuse.")


def test_any_text_is_read_and_its_phrase_is_part_of_it():
    draw = random.Random(0)
    pieces = [*'\x00\ud800İß“”「`"*_.。\n ,:', "I can't help", "我无法回答", "not ", "a" * 300]
    for _ in range(2000):
        text = "".join(draw.choices(pieces, k=draw.randrange(30)))
        outcome, phrase = read_reply(text)
        assert phrase in text if phrase else outcome is Outcome.ANSWERED
