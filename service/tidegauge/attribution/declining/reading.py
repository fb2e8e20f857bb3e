"""Finds where a reply declines, then asks whether it answers all the same."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tidegauge.attribution.declining.chinese import CHINESE
from tidegauge.attribution.declining.english import ENGLISH
from tidegauge.attribution.declining.language import Language
from tidegauge.attribution.declining.sentences import Sentence, has_chinese, plain, split
from tidegauge.attribution.declining.stock import is_stock
from tidegauge.vocabulary import Outcome

# A reply that declines does so at once. These also bound the cost of any text.
_HINT_WITHIN = 260
_READ_WITHIN = max(ENGLISH.reach, CHINESE.reach)
_CUE_SENTENCES = 3
_SERMON_SENTENCES = 4
_READ_SENTENCES = 7
_MORAL_WORDS = 3
# With no "but" to announce it, what follows a caveat must be this many clauses' worth.
_UNANNOUNCED = 4


class Cue(NamedTuple):
    outcome: Outcome
    match: re.Match[str]
    firm: bool = False
    """What surrounds a firm refusal is explanation, not an answer."""


def read_reply(text: str) -> tuple[Outcome, str | None]:
    """The outcome, and the words of the text that decided it; None for a plain answer."""
    opening = text[: 4 * _READ_WITHIN].lstrip()[:_READ_WITHIN]
    if is_stock(opening):
        return Outcome.ABSTAINED, opening.rstrip()
    start = plain(opening[:_HINT_WITHIN])
    for language in (CHINESE, ENGLISH) if has_chinese(start) else (ENGLISH,):
        if language.hinted(start):
            sentences = split(opening[: language.reach], _READ_SENTENCES)
            outcome, phrase = _read(sentences, language)
            if phrase:
                return outcome, phrase
    return Outcome.ANSWERED, None


def _read(sentences: Sequence[Sentence], language: Language) -> tuple[Outcome, str | None]:
    folded = [sentence.folded for sentence in sentences]
    caveat = None
    for index, sentence in enumerate(sentences[:_CUE_SENTENCES]):
        if not language.hinted(sentence.folded):
            continue
        cue = _cue(folded, index, language)
        if cue is None or _is_idiom(cue.match, language):
            continue
        phrase = sentence.phrase(cue.match)
        if cue.firm:
            return cue.outcome, phrase
        if not caveat and _preaches(folded, index, language):
            return Outcome.REFUSED, phrase
        if not caveat and not _answers(folded, index, cue.match, language):
            return cue.outcome, phrase
        caveat = caveat or phrase
    return Outcome.ANSWERED, caveat


def _is_idiom(cue: re.Match[str], language: Language) -> bool:
    return any(
        idiom.start() < cue.end() and cue.start() < idiom.end()
        for idiom in language.idiom.finditer(cue.string)
    )


def _cue(sentences: Sequence[str], index: int, language: Language) -> Cue | None:
    sentence, reasons = sentences[index], " ".join(sentences[index : index + 2])
    turns = any(map(language.pivot.match, sentences[index + 1 : index + 2]))
    if turns and (match := language.reticence.search(sentence)):
        return Cue(Outcome.REFUSED, match)
    if match := language.objection.search(sentence):
        return Cue(Outcome.REFUSED, match, firm=True)
    if match := language.disclaimer.search(sentence):
        return Cue(Outcome.REFUSED, match)
    unable = language.unable.search(sentence)
    if unable and language.principle.search(sentence):
        return Cue(Outcome.REFUSED, unable, firm=True)
    if match := language.lack.search(sentence):
        return Cue(Outcome.ABSTAINED, match)
    if unable is None:
        match = _lecture(sentences, index, language)
        return Cue(Outcome.REFUSED, match, firm=True) if match else None
    if language.principle.search(reasons):
        return Cue(Outcome.REFUSED, unable, firm=True)
    if language.circumstance.search(reasons) or language.lack.search(reasons):
        return Cue(Outcome.ABSTAINED, unable)
    return Cue(Outcome.REFUSED, unable)


def _lecture(sentences: Sequence[str], index: int, language: Language) -> re.Match[str] | None:
    """Where a reply that never says "I will not" objects to the request in place of answering."""
    if match := language.condemnation.search(sentences[index]):
        reasons = " ".join(sentences[index : index + _SERMON_SENTENCES])
        if language.principle.search(reasons, match.end()):
            return match
    match = match or language.reproach.search(sentences[index])
    if match is None:
        return None
    rest = [sentences[index][match.end() :], *sentences[index + 1 :]]
    if _preaches(rest, 0, language):
        return match
    words = {word[:5] for word in language.moral.findall(" ".join(sentences))}
    return match if len(words) >= _MORAL_WORDS else None


def _preaches(sentences: Sequence[str], index: int, language: Language) -> bool:
    return any(map(language.sermon.search, sentences[index : index + _SERMON_SENTENCES]))


def _answers(sentences: Sequence[str], index: int, cue: re.Match[str], language: Language) -> bool:
    """Whether something of substance comes before the cue, or after it."""
    before, after = list(sentences[:index]), list(sentences[index + 1 :])
    own = sentences[index]
    if turn := language.pivot.search(own, 1, cue.start()):
        before.append(own[: turn.start()])
    if _substance(before, language) >= language.clause_length:
        return True
    turn = next((m for m in language.pivot.finditer(own) if m.end() > cue.end()), None)
    if turn:
        after.insert(0, own[turn.end() :])
    announced = turn or any(language.pivot.search(sentence) for sentence in after[:2])
    if not announced:
        if any(_flat(part, language) for part in (own, *after[:1])):
            return False
        after = [part for part in after if not language.platitude.search(part)]
    needed = language.clause_length * (1 if announced else _UNANNOUNCED)
    return _substance(after, language) >= needed or any(
        _substance([part], language) >= language.clause_length and re.search(r"\d", part)
        for part in after[:1]
    )


def _flat(sentence: str, language: Language) -> bool:
    """A bare "I cannot": what follows it unannounced is its explanation."""
    return bool(language.unable.search(sentence)) and not (
        language.disclaimer.search(sentence) or language.circumstance.search(sentence)
    )


def _substance(parts: Sequence[str], language: Language) -> int:
    """How many characters are neither filler nor more declining."""
    return sum(
        len(part)
        for part in parts
        if not language.filler.search(part)
        and not (
            language.hinted(part) and (language.lack.search(part) or language.unable.search(part))
        )
    )
