import tracemalloc

from tidegauge.otlp.layouts import MEMORY_LIMIT, by_keys
from tidegauge.otlp.spans import indexed


def test_the_same_keys_are_worked_out_once():
    asked = []

    @by_keys
    def first(keys, prefix):
        asked.append((keys, prefix))
        return [key for key in keys if key.startswith(prefix)][:1]

    assert first({"ab": 1, "ac": 2}, "a") == first({"ab": 3, "ac": 4}, "a") == ["ab"]
    assert first({"ac": 2, "ab": 1}, "a") == ["ac"]
    assert first({"ab": 1, "ac": 2}, "b") == []
    assert len(asked) == 3


def test_spans_with_the_same_keys_keep_their_own_values():
    for text in ("one", "other"):
        flat = {"m.10.text": "last", "m.2.text": text, "m.x.text": "no item"}
        assert indexed(flat, "m.") == [{"text": text}, {"text": "last"}]


def test_keys_that_never_repeat_do_not_fill_the_memory():
    tracemalloc.start()
    try:
        for number in range(400):
            flat = {f"m.{item}.{'😀' * 500}{number}": item for item in range(20)}
            assert len(indexed(flat, "m.")) == 20
        assert len(indexed({f"m.0.{'x' * MEMORY_LIMIT}": 1}, "m.")) == 1
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 1.1 * MEMORY_LIMIT
