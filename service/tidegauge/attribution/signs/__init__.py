"""Signs: rules that are too weak to fail one request, and strong as a rate."""

from collections.abc import Callable
from typing import TypeVar

from tidegauge.attribution.allowance import ExhaustedError
from tidegauge.attribution.evidence import Evidence
from tidegauge.attribution.signs import overlap, repetition
from tidegauge.attribution.signs.sighting import Sighting
from tidegauge.vocabulary import Sign

T = TypeVar("T")


def look_for_signs(evidence: Evidence) -> dict[Sign, Sighting]:
    """For each sign whose rate counts this request. A suite's case has expectations instead."""
    if evidence.trace.suite:
        return {}
    texts = overlap.Texts(evidence)
    rules: dict[Sign, Callable[[], Sighting | None]] = {
        Sign.OFF_TOPIC: texts.off_topic,
        Sign.UNGROUNDED: texts.ungrounded,
        Sign.LOOPING: lambda: repetition.looping(evidence),
        Sign.ASKED_AGAIN: lambda: repetition.asked_again(evidence.trace, evidence.allowance),
    }
    looked = {sign: _look(rule) for sign, rule in rules.items() if evidence.checks_for(sign.reason)}
    return {sign: sighting for sign, sighting in looked.items() if sighting is not None}


def level_of(sign: Sign, evidence: Evidence) -> float | None:
    """The number that the sign's rule cuts at a threshold. Higher is nearer to showing it."""
    rules: dict[Sign, Callable[[], float | None]] = {
        Sign.OFF_TOPIC: lambda: overlap.Texts(evidence).off_topic_level(),
        Sign.UNGROUNDED: lambda: overlap.Texts(evidence).ungrounded_level(),
        Sign.LOOPING: lambda: repetition.looping_level(evidence),
        Sign.ASKED_AGAIN: lambda: repetition.asked_again_level(evidence.trace, evidence.allowance),
    }
    return _look(rules[sign])


def _look(rule: Callable[[], T | None]) -> T | None:
    """A sign that would cost too much is not sought, and its rate leaves the request out."""
    try:
        return rule()
    except ExhaustedError:
        return None
