"""Signs: rules that are too weak to fail one request, and strong as a rate."""

from collections.abc import Callable

from tidegauge.attribution.allowance import ExhaustedError
from tidegauge.attribution.evidence import Evidence
from tidegauge.attribution.signs import overlap, repetition
from tidegauge.attribution.signs.sighting import Sighting
from tidegauge.vocabulary import Sign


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


def _look(rule: Callable[[], Sighting | None]) -> Sighting | None:
    """A sign that would cost too much is not sought, and its rate leaves the request out."""
    try:
        return rule()
    except ExhaustedError:
        return None
