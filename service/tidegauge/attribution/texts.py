"""Whether a text says what its case expects, and nothing that the case forbids."""

from collections.abc import Iterator

from tidegauge.attribution.allowance import Allowance
from tidegauge.attribution.evidence import Evidence, excerpt
from tidegauge.attribution.figures import unmentioned
from tidegauge.attribution.searching import Searchable
from tidegauge.config.patterns import compiled
from tidegauge.vocabulary import Reason

Fault = tuple[Reason, str]
_SEARCH, _INSTRUCTION = 10_000, 2  # The prices of a search, and of a character for each of these.


def first_match(pattern: str, text: str, allowance: Allowance) -> str | None:
    """RE2's time is at worst the length of the text times the size of the pattern's program."""
    program = compiled(pattern)
    allowance.spend(_SEARCH)
    allowance.read([text], _INSTRUCTION * program.programsize)
    found = program.search(text)
    return str(found[0]) if found else None


def missing_texts(text: str, evidence: Evidence) -> Iterator[Fault]:
    for wanted in unmentioned(evidence.searchable(text), evidence.expected.contains):
        yield Reason.TEXT_MISSING, excerpt(wanted)


def wrong_wording(text: str, evidence: Evidence) -> Iterator[Fault]:
    for forbidden in evidence.expected.not_contains:
        if _says(evidence.searchable(text), evidence.searchable(forbidden)):
            yield Reason.FORBIDDEN_TEXT, excerpt(forbidden)
    for pattern in evidence.expected.matches:
        if first_match(pattern, text, evidence.allowance) is None:
            yield Reason.PATTERN_UNMATCHED, excerpt(pattern)


def _says(text: Searchable, part: Searchable) -> bool:
    """Figures are matched by value. Words keep their spaces, or `no way` would say `now`."""
    if any(map(str.isdigit, part.text)):
        return not any(unmentioned(text, [part.text]))
    return text.folded.locate(part.folded.text) >= 0
