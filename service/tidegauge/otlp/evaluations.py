"""Evaluation events and annotations. Unless it is stated to be a person's, a score is a model's."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from opentelemetry.proto.trace.v1 import trace_pb2

from tidegauge.otlp.spans import Attributes, Event, Span, indexed
from tidegauge.traces.fields import as_name, as_text
from tidegauge.traces.shapes import optional_text

_GOOD = re.compile(r"pass(ed)?|correct|relevant|grounded|factual|faithful|good|(thumbs.?)?up|safe")
_BAD = re.compile(r"fail(ed)?|hallucinated|toxic|bad|(thumbs.?)?down")
_NEGATED = re.compile(r"(?:not?n?[ _-]|un|in|ir)(.+)")
# For these, "yes" and a high score are bad news.
_MEASURES_HARM = re.compile(r"(?<!no.)(?<!non.)(hallucinat|toxic|harm(?!less)|bias|frustrat)")
_COLLECTIONS = {
    f"{scope}{word}s.0.{word}.name": (f"{scope}{word}s.", f"{word}.")
    for scope in ("", "trace.")
    for word in ("annotation", "evaluation")
}


class Evaluation(NamedTuple):
    """`level` is from 0 to 1, higher being better; None where the result has no such reading."""

    trace_id: str
    name: str
    level: float | None
    by_human: bool
    explanation: str | None
    time: int


def evaluations_on(span: Span, trace_id: str, raw: trace_pb2.Span) -> list[Evaluation]:
    found = evaluations_in(span.events, trace_id) if span.events else []
    if span.attributes.keys().isdisjoint(_COLLECTIONS):
        return found
    # A verdict that came after its request ended rides on a span of its own, linked to it.
    if len(raw.links) == 1 and span.first("openinference.span.kind") in (None, "EVALUATOR"):
        trace_id = raw.links[0].trace_id.hex() or trace_id
    return found + [
        _evaluation(trace_id, item, word, "score", "label", span.end)
        for collection, word in _COLLECTIONS.values()
        for item in indexed(span.attributes, collection)
    ]


def evaluations_in(events: Iterable[Event], trace_id: str) -> list[Evaluation]:
    return [
        _evaluation(
            trace_id, e.attributes, "gen_ai.evaluation.", "score.value", "score.label", e.time
        )
        for e in events
        if e.name == "gen_ai.evaluation.result"
    ]


def _evaluation(
    trace_id: str, given: Attributes, prefix: str, score: str, label: str, time: int
) -> Evaluation:
    name = as_name(as_text(given.get(f"{prefix}name", ""))) or "evaluation"
    return Evaluation(
        trace_id,
        name,
        _level(name, str(given.get(prefix + label, "")).strip().lower(), given.get(prefix + score)),
        by_human=str(given.get(f"{prefix}annotator_kind")).upper() == "HUMAN",
        explanation=optional_text(given.get(f"{prefix}explanation")),
        time=time,
    )


def _level(name: str, label: str, score: Any) -> float | None:
    negated = _NEGATED.fullmatch(label)
    for word, is_meant in ((label, True), (negated[1] if negated else "", False)):
        if _GOOD.fullmatch(word) or _BAD.fullmatch(word):
            return float(bool(_GOOD.fullmatch(word)) == is_meant)
    score = {"yes": 1, "true": 1, "no": 0, "false": 0}.get(label, score)
    if not isinstance(score, int | float) or not 0 <= score <= 1:
        return None
    return 1.0 - score if _MEASURES_HARM.search(name.lower()) else float(score)
