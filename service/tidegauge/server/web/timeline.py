"""The geometry of a request's steps in time. Coordinates are percentages of its length."""

from typing import NamedTuple

from tidegauge.traces.steps import Step
from tidegauge.traces.trace import Trace

_THINNEST = 0.4


class Bar(NamedTuple):
    step_index: int
    step: Step
    x: float
    width: float


def timeline(trace: Trace) -> list[Bar]:
    """The steps that state a time, tokens or a cost. One with no start follows the one before."""
    spans, end = {}, 0.0
    for index, step in enumerate(trace.steps):
        if {step.latency_ms, step.cost, step.input_tokens, step.output_tokens} != {None}:
            start = end if step.start_ms is None else step.start_ms
            end = start + (step.latency_ms or 0)
            spans[index] = start, end
    whole = max([trace.latency_ms or 0, *(end for _, end in spans.values())]) or 1
    return [
        Bar(
            index,
            trace.steps[index],
            round(min(100 * start / whole, 100 - _THINNEST), 2),
            round(max(100 * (end - start) / whole, _THINNEST), 2),
        )
        for index, (start, end) in spans.items()
    ]
