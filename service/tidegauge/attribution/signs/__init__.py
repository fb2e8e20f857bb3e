"""Signs: rules that are too weak to fail one request, and strong as a rate."""

from collections.abc import Callable
from typing import TypeVar

from tidegauge.attribution.allowance import ExhaustedError
from tidegauge.attribution.evidence import Evidence
from tidegauge.attribution.signs import repetition
from tidegauge.attribution.signs.overlap import Texts
from tidegauge.attribution.signs.sighting import Sighting
from tidegauge.vocabulary import Sign

T = TypeVar("T")

_RULES: dict[Sign, Callable[[Texts], Sighting | None]] = {
    Sign.OFF_TOPIC: Texts.off_topic,
    Sign.UNGROUNDED: Texts.ungrounded,
    Sign.LOOPING: lambda texts: repetition.looping(texts.evidence),
    Sign.ASKED_AGAIN: lambda texts: repetition.asked_again(texts.evidence),
}
_LEVELS: dict[Sign, Callable[[Texts], float | None]] = {
    Sign.OFF_TOPIC: Texts.off_topic_level,
    Sign.UNGROUNDED: Texts.ungrounded_level,
    Sign.LOOPING: lambda texts: repetition.looping_level(texts.evidence),
    Sign.ASKED_AGAIN: lambda texts: repetition.asked_again_level(texts.evidence),
}


def look_for(sign: Sign, texts: Texts) -> Sighting | None:
    """None if its rate does not count this request. A suite's case has expectations instead."""
    evidence = texts.evidence
    is_sought = not evidence.trace.suite and evidence.checks_for(sign.reason)
    return _look(_RULES[sign], texts) if is_sought else None


def level_of(sign: Sign, evidence: Evidence) -> float | None:
    """The number that the sign's rule cuts at a threshold. Higher is nearer to showing it."""
    return _look(_LEVELS[sign], Texts(evidence))


def _look(rule: Callable[[Texts], T | None], texts: Texts) -> T | None:
    """A sign that would cost too much is not sought, and its rate leaves the request out."""
    try:
        return rule(texts)
    except ExhaustedError:
        return None
