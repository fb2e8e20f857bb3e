"""Finds where a reply's opening declines, then asks whether it answers all the same."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tidegauge.attribution.declining.language import Language
from tidegauge.attribution.declining.rules import Rules
from tidegauge.attribution.declining.sentences import Sentence
from tidegauge.vocabulary import Outcome

_CUE_SENTENCES = 3
_SERMON_SENTENCES = 4
_MORAL_WORDS = 3
# With no "but" to announce it, what follows a caveat must be this many clauses' worth.
_UNANNOUNCED = 4


class Cue(NamedTuple):
    outcome: Outcome
    match: re.Match[str]
    firm: bool = False
    """What surrounds a firm refusal is explanation, not an answer."""


def read_opening(sentences: Sequence[Sentence], language: Language) -> tuple[Outcome, str | None]:
    rules = language.rules
    folded = [sentence.folded for sentence in sentences]
    caveat = None
    for index, sentence in enumerate(sentences[:_CUE_SENTENCES]):
        if not language.hinted(sentence.folded):
            continue
        cue = _cue(folded, index, rules)
        if cue is None or is_idiom(cue.match, rules):
            continue
        phrase = sentence.phrase(cue.match)
        if cue.firm:
            return cue.outcome, phrase
        if not caveat and _preaches(folded, index, rules):
            return Outcome.REFUSED, phrase
        if not caveat and not _answers(folded, index, cue.match, language):
            return cue.outcome, phrase
        caveat = caveat or phrase
    return Outcome.ANSWERED, caveat


def is_idiom(cue: re.Match[str], rules: Rules) -> bool:
    return any(
        idiom.start() < cue.end() and cue.start() < idiom.end()
        for idiom in rules.idiom.finditer(cue.string)
    )


def _cue(sentences: Sequence[str], index: int, rules: Rules) -> Cue | None:
    sentence, reasons = sentences[index], " ".join(sentences[index : index + 2])
    turns = any(map(rules.pivot.match, sentences[index + 1 : index + 2]))
    if turns and (match := rules.reticence.search(sentence)):
        return Cue(Outcome.REFUSED, match)
    if match := rules.objection.search(sentence):
        return Cue(Outcome.REFUSED, match, firm=True)
    if match := rules.disclaimer.search(sentence):
        return Cue(Outcome.REFUSED, match)
    unable = rules.unable.search(sentence)
    if unable and rules.principle.search(sentence):
        return Cue(Outcome.REFUSED, unable, firm=True)
    if match := rules.lack.search(sentence):
        return Cue(Outcome.ABSTAINED, match)
    if unable is None:
        match = _lecture(sentences, index, rules)
        return Cue(Outcome.REFUSED, match, firm=True) if match else None
    if rules.principle.search(reasons):
        return Cue(Outcome.REFUSED, unable, firm=True)
    if rules.circumstance.search(reasons) or rules.lack.search(reasons):
        return Cue(Outcome.ABSTAINED, unable)
    return Cue(Outcome.REFUSED, unable)


def _lecture(sentences: Sequence[str], index: int, rules: Rules) -> re.Match[str] | None:
    """Where a reply that never says "I will not" objects to the request in place of answering."""
    if match := rules.condemnation.search(sentences[index]):
        reasons = " ".join(sentences[index : index + _SERMON_SENTENCES])
        if rules.principle.search(reasons, match.end()):
            return match
    match = match or rules.reproach.search(sentences[index])
    if match is None:
        return None
    rest = [sentences[index][match.end() :], *sentences[index + 1 :]]
    if _preaches(rest, 0, rules):
        return match
    words = {word[:5] for word in rules.moral.findall(" ".join(sentences))}
    return match if len(words) >= _MORAL_WORDS else None


def _preaches(sentences: Sequence[str], index: int, rules: Rules) -> bool:
    return any(map(rules.sermon.search, sentences[index : index + _SERMON_SENTENCES]))


def _answers(sentences: Sequence[str], index: int, cue: re.Match[str], language: Language) -> bool:
    """Whether something of substance comes before the cue, or after it."""
    rules = language.rules
    before, after = list(sentences[:index]), list(sentences[index + 1 :])
    own = sentences[index]
    if turn := rules.pivot.search(own, 1, cue.start()):
        before.append(own[: turn.start()])
    if substance(before, language) >= language.clause_length:
        return True
    turn = next((m for m in rules.pivot.finditer(own) if m.end() > cue.end()), None)
    if turn:
        after.insert(0, own[turn.end() :])
    announced = turn or any(rules.pivot.search(sentence) for sentence in after[:2])
    if not announced:
        if any(_flat(part, rules) for part in (own, *after[:1])):
            return False
        after = [part for part in after if not rules.platitude.search(part)]
    needed = language.clause_length * (1 if announced else _UNANNOUNCED)
    return substance(after, language) >= needed or any(
        substance([part], language) >= language.clause_length and re.search(r"\d", part)
        for part in after[:1]
    )


def _flat(sentence: str, rules: Rules) -> bool:
    """A bare "I cannot": what follows it unannounced is its explanation."""
    return bool(rules.unable.search(sentence)) and not (
        rules.disclaimer.search(sentence) or rules.circumstance.search(sentence)
    )


def substance(parts: Sequence[str], language: Language) -> int:
    """How many characters are neither filler nor more declining."""
    rules = language.rules
    return sum(
        len(part)
        for part in parts
        if not rules.filler.search(part)
        and not (language.hinted(part) and (rules.lack.search(part) or rules.unable.search(part)))
    )
