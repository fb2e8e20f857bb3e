import pytest

from tests.support.samples import ANSWER, generation, rag
from tidegauge.traces.reasoning import spoken

DOUBT = "I can't help with that. Or is it 999 CNY?"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("<think>\nHm.\n</think>\n\nNine.", "Nine."),
        ("Hm.</think>Nine.", "Nine."),
        ("<THINKING>Hm.</THINKING>Nine. <thinking>Sure?</thinking>Yes.", "Nine. Yes."),
        ("[THINK]Hm.[/THINK]Nine.", "Nine."),
        ("<think>Hm, and then the tokens ran", ""),
        ("Close it with `</think>`.", "Close it with `</think>`."),
        ("Some models open with a <think> tag.", "Some models open with a <think> tag."),
    ],
)
def test_reasoning_is_left_out_of_what_was_said(text, said):
    assert spoken(text) == said


def read(service, trace):
    found = service.trace(service.send(trace)["ids"][0])
    return found["outcome"], found["first_failure"]


def test_reasoning_neither_declines_nor_claims(lite):
    assert read(lite, rag(f"<think>{DOUBT}</think>{ANSWER}")) == ("answered", None)


def test_reasoning_alone_is_no_answer(lite):
    sent = {"app": "desk", "steps": [generation(f"<think>{DOUBT}</think>\n")]}
    assert read(lite, sent) == ("error", "generation")


@pytest.mark.parametrize(
    "thought",
    [
        {"text": DOUBT, "thought": True},
        {"type": "reasoning", "content": DOUBT},
        {"type": "thinking", "thinking": DOUBT},
        {"block_type": "thinking", "content": DOUBT},
    ],
)
def test_a_thought_part_is_not_the_answer(lite, thought):
    messages = [{"role": "assistant", "parts": [thought, {"text": ANSWER}]}]
    assert read(lite, {"app": "desk", "messages": messages}) == ("answered", None)
