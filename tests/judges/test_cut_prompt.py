import pytest

from tests.support.receiver import receiving
from tidegauge.config.judges import JudgeSettings
from tidegauge.judges.judge import Judge
from tidegauge.traces.content import Content

ENGLISH = "The hotel limit is 180 euros a night. "
# Each with the fewest tokens that a large vocabulary might make of it.
SENTENCES = [
    (ENGLISH, 9),
    ("酒店的上限是每晚一百八十欧元。", 8),
    ("ホテルの上限は一泊あたり百八十ユーロです。", 9),
    ("호텔 한도는 하룻밤에 백팔십 유로입니다. ", 9),
    ("วงเงินค่าโรงแรมคือหนึ่งร้อยแปดสิบยูโรต่อคืน ", 9),
    ("होटल की सीमा एक सौ अस्सी यूरो प्रति रात है। ", 11),
    ("Ограничение стоимости гостиницы составляет двести евро. ", 8),
    ("=" * 64 + " " * 64 + "total ", 3),
]


def judged(evidence, usage, fingerprint="fp_ollama"):
    choices = [{"message": {"content": "pass"}, "finish_reason": "stop"}]
    reply = {"choices": choices, "usage": usage, "system_fingerprint": fingerprint}
    with receiving(lambda request: (200, reply)) as server:
        judge = Judge(JudgeSettings(base_url=server.url, model="m"))
        return judge.judge(Content("How much?", "180 euros.", evidence))


@pytest.mark.parametrize("read", [4096, 2050, 3333])
@pytest.mark.parametrize(("sentence", "tokens"), SENTENCES)
def test_a_cut_prompt_is_unscored_and_says_what_to_set(sentence, tokens, read, caplog):
    found = judged(sentence * (16000 // tokens), {"prompt_tokens": read})
    assert (found.verdict, found.unscored) == (None, "prompt_cut")
    assert "OLLAMA_CONTEXT_LENGTH=" in found.reason
    assert found.reason in caplog.text


@pytest.mark.parametrize(("sentence", "tokens"), SENTENCES)
def test_a_whole_prompt_that_just_fills_the_window_is_scored(sentence, tokens):
    assert judged(sentence * (4000 // tokens), {"prompt_tokens": 4096}).verdict == "pass"


@pytest.mark.parametrize(
    "usage",
    [
        None,
        {"prompt_tokens": 0},
        {"prompt_tokens": 14},
        {"prompt_tokens": 9000, "prompt_tokens_details": {"cached_tokens": 8990}},
        {"prompt_tokens": 1024, "prompt_tokens_details": {"cached_tokens": 7976}},
        {"prompt_tokens": 1024, "cache_read_input_tokens": 7976, "prompt_tokens_details": None},
    ],
)
def test_a_cached_prompt_is_not_taken_for_a_cut_one(usage):
    assert judged(ENGLISH * 1000, usage, fingerprint=None).verdict == "pass"


def test_a_cut_prompt_is_found_when_ollama_had_it_cached():
    usage = {"prompt_tokens": 4096, "prompt_tokens_details": {"cached_tokens": 4095}}
    assert judged(ENGLISH * 1000, usage).unscored == "prompt_cut"
