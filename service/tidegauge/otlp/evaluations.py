"""Evaluation events and annotations. Unless it is stated to be a person's, a score is a model's."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from opentelemetry.proto.trace.v1 import trace_pb2

from tidegauge.config.scores import ScoreSettings
from tidegauge.otlp.spans import Attributes, Event, Span, indexed
from tidegauge.traces.fields import ID_LIMIT, as_name, as_text
from tidegauge.traces.shapes import optional_text

_GOOD = re.compile(r"pass(ed)?|correct|relevant|grounded|factual|faithful|good|(thumbs.?)?up|safe")
_BAD = re.compile(r"fail(ed)?|hallucinated|toxic|bad|(thumbs.?)?down")
_NEGATED = re.compile(r"(?:not?n?[ _-]|un|in|ir)(.+)")
# For these, "yes" and a high score are bad news.
_MEASURES_HARM = re.compile(
    r"(hallucinat(ions?|ed)|toxic(ity)?|harm(ful(ness)?)?|bias(ed)?|(user[ _-])?frustration)"
    r"([ _-]score)?"
)
_ANSWERS = {"yes": True, "true": True, "no": False, "false": False}
_COLLECTIONS = {
    f"{scope}{word}s.0.{word}.name": (f"{scope}{word}s.", f"{word}.")
    for scope in ("", "trace.")
    for word in ("annotation", "evaluation")
}
_COLLECTED_BY = frozenset(_COLLECTIONS)


class Evaluation(NamedTuple):
    trace_id: str  # Empty where it came with only a response id.
    name: str
    label: str
    score: float | None
    by_human: bool
    explanation: str | None
    time: int
    response_id: str | None = None

    def level(self, stated: ScoreSettings | None) -> float | None:
        """From 0 to 1, higher being better; None where the result has no such reading."""
        negated = _NEGATED.fullmatch(self.label)
        for word, is_meant in ((self.label, True), (negated[1] if negated else "", False)):
            if _GOOD.fullmatch(word) or _BAD.fullmatch(word):
                return float(bool(_GOOD.fullmatch(word)) == is_meant)
        score = _ANSWERS.get(self.label, self.score)
        low, high = (
            stated.scale if stated and stated.scale and not isinstance(score, bool) else (0, 1)
        )
        if score is None or not low <= score <= high:
            return None
        rises = stated.higher_is_better if stated else None
        if rises is None:
            rises = not _MEASURES_HARM.fullmatch(self.name.lower())
        return (score - low if rises else high - score) / (high - low)

    def fault(self, stated: ScoreSettings | None) -> str:
        """Why it has no level."""
        if self.score is None:
            return f"{self.name}: it has no score, and its label {self.label!r} is not pass or fail"
        if stated and stated.scale:
            low, high = stated.scale
            return (
                f"{self.name}: the score {self.score:g} is outside its scale, {low:g} to {high:g}"
            )
        remedy = f"state it under [scores.{self.name}] in the settings, as in scale = [1, 5]"
        return f"{self.name}: the scale of the score {self.score:g} is not known; {remedy}"


def levels(
    evaluations: Sequence[Evaluation], stated: Mapping[str, ScoreSettings]
) -> list[float | None]:
    """Alone a 1 is the best score. Beside a 4 of the same name, it may be the worst."""
    scaled = {name for name, each in stated.items() if each.scale}
    doubted = {each.name for each in evaluations if (each.score or 0) > 1} - scaled
    return [
        (each._replace(score=None) if each.name in doubted else each).level(stated.get(each.name))
        for each in evaluations
    ]


def evaluations_on(span: Span, trace_id: str, raw: trace_pb2.Span) -> list[Evaluation]:
    found = evaluations_in(span.events, trace_id) if span.events else []
    if _COLLECTED_BY.isdisjoint(span.attributes):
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
    value = given.get(prefix + score)
    return Evaluation(
        trace_id,
        name,
        str(given.get(prefix + label, "")).strip().lower(),
        value if isinstance(value, int | float) else None,
        by_human=str(given.get(f"{prefix}annotator_kind")).upper() == "HUMAN",
        explanation=optional_text(given.get(f"{prefix}explanation")),
        time=time,
        response_id=as_name(as_text(given.get("gen_ai.response.id", "")), ID_LIMIT) or None,
    )
