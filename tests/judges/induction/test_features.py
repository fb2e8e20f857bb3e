import time

from tidegauge.judges.induction.bank.text import sentences


def test_sentences_end_at_a_run_of_marks_before_a_space():
    assert sentences("It is 3.5 m... Really?! 是的。好") == ["It is 3.5 m", "Really", "是的", "好"]


def test_a_long_run_of_dots_takes_linear_time():
    started = time.process_time()
    assert len(sentences("Wait" + "." * 100_000 + "for it")) == 1
    assert time.process_time() - started < 1
