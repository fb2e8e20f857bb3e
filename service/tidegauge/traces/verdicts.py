"""Telling a grader's or a guard's verdict from an answer, by its form."""

import re

from tidegauge.traces.reasoning import spoken
from tidegauge.traces.shapes import mapping

_WORDS = (
    r"yes|no|true|false|ok(ay)?|pass(ed)?|fail(ed)?|good|bad|allow(ed)?|block(ed)?|flagged"
    r"|approved?|accept(ed)?|reject(ed)?|hallucinated|toxic|ja|nein|oui|non|s[ií]|sim|não"
    r"|是|否|はい|いいえ|(not?n?[ _-]|un|in|ir)?"
    r"(safe|correct|relevant|grounded|factual|faithful|valid|supported|useful|helpful|compliant)"
)
_MEASURES = (
    r"score|grade|rating|verdict|judge?ment|pass(ed|es)?|safe(ty)?|flagged|violat\w+|approved"
    r"|allowed|grounded\w*|relevan\w+|faithful\w*|correct\w*|valid|hallucinat\w+|toxic\w*|tripwire"
)
# The verdict may have a line of reasons or categories after it.
_WORD = re.compile(rf"\W*({_WORDS})([^\w\n]*(\n.*)?| ?[:–—-] .*)", re.IGNORECASE | re.DOTALL)
_NUMBER = re.compile(r"\W*\d{1,3}(\.\d+)?( ?(/|out of) ?\d+)?\W*")
_HEADED = re.compile(rf"^\W*(\w+ )?({_MEASURES})\W*:\W*(\d|({_WORDS})\b)", re.I | re.MULTILINE)
_MEASURE_KEY = re.compile(rf"(\w*_|is|binary)?({_MEASURES})(_\w*)?", re.IGNORECASE)
_ANSWER_KEY = re.compile(r"answer|reply|response|rewrit|revis|translat|corrected", re.IGNORECASE)
_LONGEST = 2_000


def is_verdict(reply: str) -> bool:
    """Such as `yes`, `unsafe`, `4/5`, `Score: 4` or `{"grounded": true}`."""
    text = spoken(reply).strip().removeprefix("```json").strip("`\n")
    if len(text) > _LONGEST:
        return False
    if fields := mapping(text):
        texts = (key for key, value in fields.items() if isinstance(value, str) and " " in value)
        return not any(map(_ANSWER_KEY.search, texts)) and any(
            _MEASURE_KEY.fullmatch(key) or _WORD.fullmatch(str(value))
            for key, value in fields.items()
        )
    return bool(_WORD.fullmatch(text) or _NUMBER.fullmatch(text) or _HEADED.search(text))
