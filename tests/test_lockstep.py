import time

import pytest

from tidegauge.lockstep import alone, together


def counting(name, stages, seen):
    for stage in range(stages):
        seen.append(f"{name}{stage}")
        yield
    return name


def test_all_take_a_stage_before_any_takes_the_next_and_results_keep_their_order():
    seen = []
    works = [counting("a", 3, seen), counting("b", 0, seen), counting("c", 2, seen)]
    assert together(works) == ["a", "b", "c"]
    assert seen == ["a0", "c0", "a1", "c1", "a2"]


def test_one_alone_takes_every_stage():
    assert alone(counting("a", 2, seen := [])) == "a"
    assert seen == ["a0", "a1"]


def test_no_stage_is_begun_past_the_deadline():
    with pytest.raises(TimeoutError):
        together([counting("a", 1, seen := [])], deadline=time.monotonic() - 1)
    assert seen == []
