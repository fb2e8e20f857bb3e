import math
import socket

import pytest
import sacrebleu

from tidegauge.judges.induction.bank.published import PUBLISHED
from tidegauge.judges.induction.candidate import Example

BY_NAME = {each.card.name: each for each in PUBLISHED}
every_metric = pytest.mark.parametrize("name", BY_NAME)

SOURCE = "About 95 species are currently accepted ."
SIMPLER = (
    "About 95 species are currently known .",
    "About 95 species are now accepted .",
    "95 species are now accepted .",
)
GUIDE = (
    "It is a guide to action which ensures that the military always obeys the commands of the party"
)
GUIDES = (
    "It is a guide to action that ensures that the military will forever heed Party commands",
    "It is the guiding principle which guarantees the military forces always being under the "
    "command of the Party",
    "It is the practical guide for the army always to heed the directions of the party",
)
AWKWARD = [
    Example("", "", ("a",)),
    Example("a", "a", ("a", " ")),
    Example("?", "...", ("!",)),
    Example("\ud800", "\ud800 a", ("\ud800",)),
    Example("今天天气很好。", "天气很好。我们去公园。", ("今天天气好。",)),
    Example("Tell me.", "The tide comes in and goes out. " * 640, ("The tide turns. " * 1200,)),
    Example(SOURCE, "About 95 you now get in .", SIMPLER),
]


def scores(name, examples):
    return list(BY_NAME[name].score(examples))


def score(name, output, *references, given=""):
    return scores(name, [Example(given, output, references)])[0]


def test_there_are_22_metrics_and_sari_is_in_the_base_install():
    assert len(BY_NAME) == len(PUBLISHED) == 22
    assert BY_NAME["SARI"].libraries == ()


@pytest.mark.parametrize(
    ("output", "published"),
    [
        ("About 95 you now get in .", 26.82782411698074),
        ("About 95 species are now agreed .", 58.89995423074248),
        ("About 95 species are currently agreed .", 50.71608864657479),
    ],
)
def test_sari_gives_the_values_of_its_authors_script(output, published):
    assert score("SARI", output, *SIMPLER, given=SOURCE) == pytest.approx(published)


@pytest.mark.parametrize(
    ("name", "output", "references", "expected"),
    [
        ("BLEU", GUIDE, GUIDES, 50.4567),
        ("GLEU", "a b c", ["a b c d", "x"], 6 / 10),
        ("METEOR", GUIDE, GUIDES, 0.6944),
        ("METEOR", "cats", ["cat"], 0.5),
        ("NIST", "a b", ["a b c d"], 2 * math.exp(math.log(0.5) * (math.log(2, 1.5)) ** 2)),
        ("CHRF", "abc", ["abc"], 100),
        ("TER", "c d a b", ["a b c d"], 25),
        ("TER", "a x c", ["a b c", "d e f g h"], 25),
        ("ROUGE", "police kill the gunman", ["police killed the gunman"], 0.75),
        ("ROUGE", "the gunman kill police", ["police killed the gunman"], 0.5),
        ("CIDEr", "a b c d", ["a b c d", "e f g h"], 5),
        ("JaccardDistance", "a b c", ["b c d", "x"], 0.5),
        ("LevenshteinDistance", "kitten", ["sitting", "a long way off"], 3),
        ("LevenshteinRatio", "kitten", ["sitting", "zzz"], 8 / 13),
        ("HammingDistance", "karolin", ["kathrins"], 4),
        ("JaroSimilarity", "MARTHA", ["MARHTA"], 0.9444),
        ("JaroWinklerSimilarity", "MARTHA", ["MARHTA"], 0.9611),
        ("CharCut", "abcdefXY", ["abcdefZ"], 3 / 15),
        ("CharCut", "xyzabcde", ["abcdexyz"], 3 / 16),
        ("CharCut", "abcdef", ["abcd-cdef"], 7 / 15),
        ("CharCut", "no", ["no"], 0),
        ("FKGL", "The cat sat on the mat.", [], -1.45),
        ("FKGL", "She liked the tables. He wanted boxes.", [], 0.39 * 3.5 + 11.8 * 10 / 7 - 15.59),
        ("DistinctNGram", "a b a b a", [], 0.5),
        ("SelfBLEU", "One two three four. One two three four.", [], 1),
        ("SelfBLEU", "One two three four. Five six seven eight.", [], 0),
    ],
)
def test_known_values(name, output, references, expected):
    assert score(name, output, *references) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("reference", GUIDES)
def test_ter_agrees_with_sacrebleu(reference):
    expected = sacrebleu.sentence_ter(GUIDE, [reference]).score
    assert score("TER", GUIDE, reference) == pytest.approx(expected)


def test_ibleu_charges_for_copying_the_input():
    assert score("IBLEU", "a b c d", "a b c d", given="w x y z") == pytest.approx(90)
    assert score("IBLEU", "a b c d", "w x y z", given="a b c d") == pytest.approx(-10)


def test_update_rouge_looks_only_at_new_sentences():
    old = "The pier is long."
    assert score("UpdateROUGE", f"{old} It shut.", f"{old} It opened.", given=old) == 0.5
    assert score("UpdateROUGE", old, f"{old} It opened.", given=old) == 0
    assert score("UpdateROUGE", old, old, given=old) == 1


def test_pseudo_parent_forgives_additions_that_come_from_the_input():
    def parent(output):
        return score("PseudoPARENT", output, "a b c d", given="a b c d e")

    assert parent("a b c d e") == pytest.approx(1)
    assert parent("a b c d x") < parent("a b c d") == pytest.approx(2 / (1 + 0.8**-0.5))


@pytest.mark.parametrize("name", ["BLEU", "GLEU", "NIST", "METEOR", "ROUGE", "CIDEr", "SARI"])
def test_chinese_is_compared_by_character(name):
    near, far = (
        score(name, output, "今天天气很好", given="今日天气甚佳")
        for output in ("今天天气不错", "我们去了公园")
    )
    assert near > far


@every_metric
def test_a_metric_is_missing_without_references_only_if_its_card_needs_them(name):
    found = scores(name, [Example("Hi.", "It is. So it is.", each) for each in ((), (" ",))])
    assert [each is None for each in found] == [BY_NAME[name].card.needs_references] * 2


@every_metric
def test_awkward_text_is_scored_offline_and_whatever_else_is_in_the_batch(name, monkeypatch):
    attempts = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address: attempts.append(address) or [])
    together = scores(name, AWKWARD)
    assert together == [scores(name, [each])[0] for each in AWKWARD]
    assert all(each is None or math.isfinite(each) for each in together)
    assert not attempts


@pytest.mark.parametrize("name", ["TER", "CharCut", "ROUGE", "LevenshteinDistance"])
def test_a_slow_metric_is_missing_past_its_length(name):
    assert score(name, "word " * 11_000, "word") is None


def test_fkgl_is_missing_for_chinese():
    assert score("FKGL", "今天天气很好。") is None
