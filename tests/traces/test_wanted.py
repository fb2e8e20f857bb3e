import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidegauge.traces.wanted import Wanted
from tidegauge.traces.words import placed_words, words_of


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("refund LATE", "A late Refund, refunded", ["late", "Refund"]),
        ('"late refund"', "A refund, late: refund", ["late: refund"]),
        ("“late refund” a", "A late\nrefund", ["A", "late\nrefund"]),
        ('5" nail', 'a 5" nail', ["5", "nail"]),
        ("ab-20931", "AB 1, order AB-20931.", ["AB-20931"]),
        ("don't", "I don’t know", ["don’t"]),
        ("cafe strasse", "CAFÉ an der Straße", ["CAFÉ", "Straße"]),
        ("café", "un cafe\u0301", ["cafe\u0301"]),
        ("istanbul ISIK", "İSTANBUL ışık", ["İSTANBUL", "ışık"]),
        ("退款，订单ab-1", "我的订单ＡＢ－１要退款，不退货", ["订单ＡＢ－１", "退款"]),
        ("ガス", "ｶﾞｽとカス", ["ｶﾞｽ"]),
        ("환불", "환불을 원해요", ["환불"]),
        ("वापसी", "मुझे वापसी चाहिए", ["वापसी"]),
        ("คืนเงิน", "ขอคืนเงินหน่อย", ["คืนเงิน"]),
        ("👎", "bad👎", ["👎"]),
        ('"a b" "b c"', "a b c", ["a b c"]),
        ("?!", "what?!", []),
    ],
)
def test_a_match_is_marked_where_it_stands(query, text, marked):
    assert [text[start:end] for start, end in Wanted.parse(query).found_in(text)] == marked


@given(st.text() | st.text(st.characters(max_codepoint=0x400)) | st.text("aZ_9 -'", max_size=90))
def test_the_index_and_the_marks_see_the_same_words(text):
    words = words_of(text)
    assert words == [each.word for each in placed_words(text)]
    assert all(char.isalnum() or not char.isascii() for char in "".join(words))
