from hypothesis import example, given
from hypothesis import strategies as st

from tidegauge.traces.words import spaced_words, words_of


@given(st.text("aB7 .,\n_é保", max_size=30))
@example("x" * 64 + "  " + "y" * 65)
@example("!" * 100)
def test_spaced_words_are_the_words_that_a_search_looks_for(text):
    assert spaced_words(text) == " ".join(words_of(text))
