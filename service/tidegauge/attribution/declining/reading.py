"""Reads a reply's opening, where most declining is, and then the whole of it."""

from tidegauge.attribution.declining.language import Language, languages_of
from tidegauge.attribution.declining.opening import read_opening
from tidegauge.attribution.declining.sentences import plain, split
from tidegauge.attribution.declining.stock import is_stock
from tidegauge.attribution.declining.whole import finds_anyway, gaps_in, gives_up
from tidegauge.vocabulary import Outcome

# These bound the cost of any text.
READ_WITHIN = 4000
_READ_SENTENCES = 60
_START = 260
_OPENING_SENTENCES = 7


def read_reply(text: str) -> tuple[Outcome, str | None]:
    """The outcome, and the words of the text that decided it; None for a plain answer."""
    text = text[:READ_WITHIN].strip()
    if is_stock(text):
        return Outcome.ABSTAINED, text
    lowered = plain(text)
    for language in languages_of(lowered[:_START]):
        if language.hinted(lowered):
            outcome, phrase = _read(text, lowered[:_START], language)
            if phrase:
                return outcome, phrase
    return Outcome.ANSWERED, None


def _read(text: str, start: str, language: Language) -> tuple[Outcome, str | None]:
    outcome, phrase = Outcome.ANSWERED, None
    if language.hinted(start):
        opening = split(text[: language.reach], _OPENING_SENTENCES, language.respell)
        outcome, phrase = read_opening(opening, language)
    if outcome is Outcome.REFUSED:
        return outcome, phrase
    sentences = split(text, _READ_SENTENCES, language.respell)
    folded = [sentence.folded for sentence in sentences]
    gaps = gaps_in(folded, language)
    if not gaps:
        return outcome, phrase
    if outcome is Outcome.ABSTAINED:
        return Outcome.ANSWERED if finds_anyway(folded, gaps, language.rules) else outcome, phrase
    if gives_up(folded, gaps, language, caveat=phrase is not None):
        first = min(gaps)
        return Outcome.ABSTAINED, sentences[first].phrase(gaps[first])
    return outcome, phrase
