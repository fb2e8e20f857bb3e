import pytest

from tidegauge.attribution.allowance import Allowance
from tidegauge.attribution.signs.stop_words import language_of
from tidegauge.attribution.signs.terms import Vocabulary, words_of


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


@pytest.mark.parametrize("passage", ["The pump is covered.", "Größe: 保修期两年 &amp; it’s\\nﬁne"])
@pytest.mark.parametrize("rest", ["And the motor?", "Und die Größe, 电机?"])
def test_lines_that_were_read_are_neither_read_nor_paid_for_again(passage, rest):
    read, again, alone = Vocabulary.of([passage], Allowance()), Allowance(), Allowance()
    further = Vocabulary.of([passage, f"{passage}\n{rest}"], again, besides=read)
    assert further.words == Vocabulary.of([rest], alone).words
    assert again.spent < 1.1 * alone.spent


def test_words_that_are_half_in_another_script_do_not_share_the_script():
    english = Vocabulary({"pump", "motor"})
    assert english.shares_script_with({"oven", "door", "насос"})
    assert not english.shares_script_with({"oven", "насос"})
