"""Features of a stored request: its layers, how near it is to each sign, its time and its cost."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from tidegauge.attribution.evidence import Evidence
from tidegauge.attribution.signs import level_of
from tidegauge.config import AppSettings
from tidegauge.judges.induction.candidate import Candidate, Card, Example, one_by_one
from tidegauge.judges.judge import Observed
from tidegauge.traces.reasoning import without_reasoning
from tidegauge.traces.steps import Document, Retrieval
from tidegauge.traces.trace import Trace
from tidegauge.vocabulary import Layer, Outcome, Sign, Status

_USE = "Stored traces of assistants, retrieval and agents with tools."
_LIMITS = "It may go with poor ratings without causing them: hard requests are also slow, for one."
_SIGNS = {
    Sign.OFF_TOPIC: (
        "How little the retrieved documents have to do with the question.",
        "The share of the question's terms that the documents lack.",
    ),
    Sign.UNGROUNDED: (
        "How much of the answer is not in its evidence.",
        "The share of the answer's terms that its evidence lacks.",
    ),
    Sign.LOOPING: (
        "Whether the agent goes round in circles.",
        "How many times its most repeated call was made with one result.",
    ),
    Sign.ASKED_AGAIN: (
        "How nearly the user repeats their turn before.",
        "The share of that turn's terms that the last turn has too.",
    ),
}


def _feature(
    name: str, measures: str, how: str, score: Callable[[Example], float | None]
) -> Candidate:
    return Candidate(Card(name, measures, _USE, how, _LIMITS), one_by_one(score))


def _failed(layer: Layer, example: Example) -> float | None:
    status = example.observed.pattern.status(layer) if example.observed else None
    return {Status.PASS: 0.0, Status.FAIL: 1.0}.get(status) if status else None


def _level(sign: Sign, example: Example) -> float | None:
    """For a row of a file, the evidence stands in for the documents."""
    if observed := example.observed:
        trace, outcome = without_reasoning(observed.trace), observed.pattern.outcome
    else:
        found = Retrieval(documents=(Document(text=example.evidence),))
        trace, outcome = Trace(app="", input=example.input, steps=(found,)), Outcome.ANSWERED
    evidence = Evidence(replace(trace, output=example.output), AppSettings(), outcome, {})
    return level_of(sign, evidence)


def _logarithm(
    amount: Callable[[Observed], float | None], unit: float, example: Example
) -> float | None:
    value = amount(example.observed) if example.observed else None
    return None if value is None else math.log1p(value / unit)


OBSERVED = (
    *(
        _feature(
            f"failed_{layer}",
            f"Whether the {layer} layer failed an automatic check.",
            "1 for fail, 0 for pass, and missing otherwise.",
            partial(_failed, layer),
        )
        for layer in Layer
    ),
    *(_feature(str(sign), *card, partial(_level, sign)) for sign, card in _SIGNS.items()),
    _feature(
        "latency",
        "How long the user waited.",
        "The logarithm of the request's milliseconds.",
        partial(_logarithm, lambda observed: observed.trace.latency_ms, 1),
    ),
    _feature(
        "cost",
        "What the request cost.",
        "The logarithm of its millionths of a dollar, for the calls that have a price.",
        partial(_logarithm, lambda observed: observed.cost, 1e-6),
    ),
)
