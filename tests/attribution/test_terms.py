import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidegauge.attribution.allowance import Allowance, ExhaustedError
from tidegauge.attribution.signs.stop_words import language_of
from tidegauge.attribution.signs.terms import Vocabulary, terms_of, words_of


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("the pump and the motor are covered", "en"),
        ("die Garantie gilt für jeden und über zwei Jahre", "de"),
        ("la garantie dure deux ans pour vous et nous", "fr"),
        ("a", "en"),
        ("dishwasher 750", "en"),
    ],
)
def test_the_language_has_the_most_stop_words_and_english_wins_a_tie(text, language):
    assert language_of(words_of(text, Allowance())) == language


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The pump's 2-year cover", "the pump s 2 year cover"),
        ("Größe: it’s\\nﬁne &amp; “naïve”", "grösse it s fine naïve"),
        ("iPhone的保修期是2年", "iphone 保修 修期 2 年"),
        ("İSTANBUL — Москва\ud800x", "istanbul москва x"),
    ],
)
def test_words_are_in_one_case_and_in_their_order(text, words):
    assert words_of(text, Allowance()) == words.split()


@pytest.mark.parametrize(
    ("word", "is_held"),
    [("cancelled", True), ("fee", True), ("car", False), ("pet", False), ("fees", False)],
)
def test_a_long_word_is_found_by_its_start_and_a_short_one_whole(word, is_held):
    vocabulary = Vocabulary(["Cancellation of a carpet:", "no fee"], Allowance())
    assert (not vocabulary.lacking(terms_of([word]))) == is_held


TEXTS = st.text("aabAé’ \n-保修的กข", max_size=40)


@given(TEXTS, TEXTS)
def test_a_search_lacks_the_terms_that_no_word_of_the_evidence_has(evidence, answer):
    held, said = (terms_of(words_of(text, Allowance())) for text in (evidence, answer))
    assert set(Vocabulary([evidence], Allowance()).lacking(said)) == said - held


@pytest.mark.parametrize("line", ["The pump is covered. " * 100, "Größe: 保修期两年"])
def test_a_line_that_is_repeated_is_paid_for_once(line):
    once, often = Allowance(), Allowance()
    Vocabulary([line], once)
    Vocabulary([f"{line}\n{line}\nA passage."] * 20, often, besides=["A passage."])
    assert often.spent == once.spent


def test_searching_a_long_text_for_very_many_terms_is_past_the_allowance():
    vocabulary = Vocabulary(["pump " * 200_000], Allowance())
    terms = list(terms_of(map(str, range(10_000))))
    assert len(vocabulary.lacking(terms[:1_000])) == 1_000
    with pytest.raises(ExhaustedError):
        vocabulary.lacking(terms)


def test_terms_that_are_half_in_another_script_do_not_share_the_script():
    english = Vocabulary(["pump motor"], Allowance())
    assert english.shares_script_with(terms_of(["oven", "door", "насос"]))
    assert not english.shares_script_with(terms_of(["oven", "насос"]))
