"""Signs: rules that are too weak to fail one request, and strong as a rate.

A sign that would cost too much is not sought, and its rate leaves the request out.
"""

from collections.abc import Callable

from tidegauge.attribution.allowance import ExhaustedError
from tidegauge.attribution.crashes import Guard
from tidegauge.attribution.evidence import Evidence
from tidegauge.attribution.signs import repetition
from tidegauge.attribution.signs.overlap import Texts
from tidegauge.attribution.signs.sighting import Sighting
from tidegauge.vocabulary import Sign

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


def look_for_signs(evidence: Evidence, guard: Guard) -> dict[Sign, Sighting]:
    """Those whose rates count this request. A suite's case has expectations instead."""
    texts, sightings = Texts(evidence), {}
    for sign, rule in () if evidence.trace.suite else _RULES.items():
        try:
            if evidence.checks_for(sign.reason) and (sighting := rule(texts)):
                sightings[sign] = sighting
        except ExhaustedError:
            continue
        except Exception:
            guard.note("signs")
    return sightings


def level_of(sign: Sign, evidence: Evidence) -> float | None:
    """The number that the sign's rule cuts at a threshold. Higher is nearer to showing it."""
    try:
        return _LEVELS[sign](Texts(evidence))
    except ExhaustedError:
        return None
