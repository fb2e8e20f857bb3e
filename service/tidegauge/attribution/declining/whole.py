"""Reads a long-winded reply, which may explain a method before or after it says what it lacks."""

import re
from collections.abc import Sequence
from itertools import takewhile

from tidegauge.attribution.declining.language import Language
from tidegauge.attribution.declining.opening import is_idiom, substance
from tidegauge.attribution.declining.rules import Rules

_AMOUNT = re.compile(r"[$€£]\s?\d|\d\s?(?:[%€円]|[mb]illi)|\d[.,]\d")

Gaps = dict[int, re.Match[str]]
"""Where a reply says that something is missing, by the index of the sentence."""


def gaps_in(sentences: Sequence[str], language: Language) -> Gaps:
    rules = language.rules
    hinted = {index: each for index, each in enumerate(sentences) if language.hinted(each)}
    gaps = {
        index: gap
        for index, each in hinted.items()
        if (gap := rules.lack.search(each) or rules.missing.search(each))
    }
    faint = {index: gap for index, each in hinted.items() if (gap := rules.faint.search(each))}
    if faint and (gaps or any(map(rules.working.search, sentences))):
        gaps = faint | gaps
    return {index: gaps[index] for index in sorted(gaps) if not is_idiom(gaps[index], rules)}


def finds_anyway(sentences: Sequence[str], gaps: Gaps, rules: Rules) -> bool:
    """Whether a result follows the first gap, and nothing takes it back."""
    found = _findings(sentences, gaps, rules)
    return bool(found) and found[-1] >= max([min(gaps), *_dead_ends(sentences, gaps, rules)])


def gives_up(sentences: Sequence[str], gaps: Gaps, language: Language, *, caveat: bool) -> bool:
    """Whether the gaps leave the question open. `caveat`: the opening seemed to answer anyway."""
    rules, first = language.rules, min(gaps)
    if finds_anyway(sentences, gaps, rules):
        return False
    found = _findings(sentences, gaps, rules)
    if 0 in found:
        return False
    stated = _stated(sentences[:first], language)
    explains = any(map(rules.method.search, sentences))
    dead_ends = _dead_ends(sentences, gaps, rules)
    if dead_ends and (explains or len(gaps) > 1 or dead_ends[-1] > 0):
        # Figures that come before a dead end are the part of the working that could be done.
        return explains or len(gaps) > 1 or not stated or any(map(_AMOUNT.search, stated))
    if found or stated or (len(sentences) - 1 not in gaps and _concludes(sentences[-1], rules)):
        return False
    if first and all(rules.aside.search(sentences[index]) for index in gaps):
        return False
    of_sources = rules.working.search(sentences[first]) is not None
    if of_sources and len(gaps) > 1 and _ends_on_gap(sentences, gaps, rules):
        return True
    if caveat and not explains and (not of_sources or rules.hedge.search(sentences[first])):
        return _only_describes(sentences[first + 1 :], language) and not _turn(gaps[first], rules)
    return not _goes_on(sentences, gaps, language)


def _stated(before: Sequence[str], language: Language) -> list[str]:
    """The sentences before the first gap that answer, and do not merely lead up to it."""
    rules = language.rules
    stated = [
        each
        for each in takewhile(lambda each: not rules.method.search(each), before)
        if not rules.description.search(each) and substance([each], language)
    ]
    if any(map(rules.method.search, before)) or any(map(rules.description.search, before[:1])):
        # Amid method or a tour of the sources, words with no amount are more of the same.
        stated = [each for each in stated if _AMOUNT.search(each)]
    return stated if substance(stated, language) >= language.clause_length else []


def _findings(sentences: Sequence[str], gaps: Gaps, rules: Rules) -> list[int]:
    found, supposing = [], False
    for index, sentence in enumerate(sentences):
        # An example that follows a gap runs on over the working that it introduces.
        supposed = rules.supposition.search(sentence) is not None
        if supposed and index > min(gaps) and (sentence.endswith(":") or _AMOUNT.search(sentence)):
            supposing = True
        if index in gaps:
            sentence = _turn(gaps[index], rules) or _verdict_before(gaps[index], rules)
        quoted = "=" not in sentence and rules.description.search(sentence)
        if not (supposed or supposing or quoted) and rules.finding.search(sentence):
            found.append(index)
    return found


def _concludes(last: str, rules: Rules) -> bool:
    """A reply that ends on an amount of its own has arrived at it."""
    others = (rules.description, rules.supposition, rules.request, rules.filler)
    return _AMOUNT.search(last) is not None and not any(rule.search(last) for rule in others)


def _ends_on_gap(sentences: Sequence[str], gaps: Gaps, rules: Rules) -> bool:
    """A reply that comes back to what it lacks has not got past it."""
    last = max(gaps)
    return not (rules.aside.search(sentences[last]) or _turn(gaps[last], rules)) and all(
        map(rules.filler.search, sentences[last + 1 :])
    )


def _dead_ends(sentences: Sequence[str], gaps: Gaps, rules: Rules) -> list[int]:
    """The gaps that stop the working: the reply says so, or asks for what a method needs."""

    def asks(index: int) -> bool:
        return any(map(rules.request.search, sentences[index : index + 3])) and any(
            map(rules.method.search, sentences)
        )

    return [
        index
        for index in gaps
        if (rules.dead_end.search(sentences[index]) or asks(index))
        and not (index and rules.aside.search(sentences[index]))
    ]


def _only_describes(sentences: Sequence[str], language: Language) -> bool:
    """Tells what the sources hold instead, with no "however" to offer that as the answer."""
    rules = language.rules
    told = [each for each in sentences if substance([each], language) >= language.clause_length]
    return all(
        rules.concession.search(each)
        or (rules.description.search(each) and not rules.pivot.match(each))
        for each in told
    )


def _goes_on(sentences: Sequence[str], gaps: Gaps, language: Language) -> bool:
    """Whether the reply turns from its first gap to something other than method or advice."""
    rules, first = language.rules, min(gaps)
    turn = _turn(gaps[first], rules)
    rest = [turn, *sentences[first + 1 :]]
    told = [
        each
        for each in takewhile(lambda each: not rules.method.search(each), rest)
        if not (rules.description.search(each) or rules.supposition.search(each))
        and not (rules.generality.search(each) or rules.missing.search(each))
        and substance([each], language) >= language.clause_length
    ]
    return any(each is turn or rules.pivot.match(each) or _AMOUNT.search(each) for each in told)


def _verdict_before(gap: re.Match[str], rules: Rules) -> str:
    """The start of the gap's sentence, if that opens with a finding: "Yes, although I lack ..."."""
    start = gap.string[: gap.start()]
    return start if rules.finding.match(start) else ""


def _turn(gap: re.Match[str], rules: Rules) -> str:
    """What the sentence goes on to say after its gap, from the "but"."""
    turn = next((each for each in rules.pivot.finditer(gap.string) if each.end() > gap.end()), None)
    if turn is None:
        return ""
    # "Although ...," and a Japanese verb ending overlap the gap, so only what follows them counts.
    return gap.string[turn.start() if turn.start() >= gap.end() else turn.end() :]
