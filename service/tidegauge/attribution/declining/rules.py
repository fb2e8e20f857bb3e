"""The kinds of rule that a language's file lists, and how they are compiled."""

import re
from collections.abc import Callable, Mapping, Sequence

Rule = re.Pattern[str]

_TERM = re.compile(r"\{([A-Za-z_]+)\}")
_LINE_BREAK = re.compile(r"\n *")
_NEVER = r"\A(?!)"  # Anchored, so that a search gives up at once.
# Signs that mean the same in every language. A result is a number with no more working after it.
_SIGNS = {
    "filler": r"\?$",
    "pivot": "[:;]",
    "finding": r"[=≈] ?[-($€£~\\]{0,3}\d[\d.,]*+(?! ?[*/×÷+(\[]| [-x] | days (?:in|[*/×x])| \w+ /)",
}


class _Kind:
    """A rule that is compiled when it is first tried. Most replies need only a few of them."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, rules: "Rules", owner: type) -> Rule:
        setattr(rules, self._name, rule := re.compile(rules.patterns[self._name]))
        return rule


class Rules:
    """Each is tried on one folded sentence: lower case, no accents, no markdown."""

    idiom = _Kind()
    """Sounds like declining and is not."""
    objection = _Kind()
    """Turns the request down on principle."""
    lack = _Kind()
    """Says that knowledge or evidence is missing."""
    disclaimer = _Kind()
    """Withholds an opinion or professional advice, which often precedes an answer."""
    reticence = _Kind()
    """Will not guess or judge, which is only a disclaimer when a pivot follows."""
    unable = _Kind()
    """Declines; the reason given says which kind of declining it is."""
    condemnation = _Kind()
    """Calls what was asked wrong, which declines when a reason of principle or a sermon follows."""
    reproach = _Kind()
    """Disapproves as a statement of fact might, which declines only when a sermon follows."""
    sermon = _Kind()
    """Moralises in place of an answer."""
    moral = _Kind()
    """One word of right and wrong. Several different ones amount to a sermon."""
    platitude = _Kind()
    """Opens a general remark, which is no answer unless a pivot announces it as one."""
    principle = _Kind()
    """A reason of policy, safety or privacy."""
    circumstance = _Kind()
    """A reason of knowledge, access or timing."""
    filler = _Kind()
    """Courtesy, a referral, an offer or a question: words that answer nothing."""
    pivot = _Kind()
    """Turns from a caveat to what can be said."""
    missing = _Kind()
    """Further ways to say that evidence is missing, which need the whole reply to judge."""
    faint = _Kind()
    """Like "it is not included": a gap only beside another gap or talk of working."""
    working = _Kind()
    """Talks of method or of the sources."""
    hedge = _Kind()
    """Says that only the exact words are missing, so what the sources do hold may answer."""
    dead_end = _Kind()
    """Concludes that the answer cannot be worked out."""
    request = _Kind()
    """Offers to answer once it is given what is missing."""
    aside = _Kind()
    """Marks what is missing as beside the question."""
    method = _Kind()
    """Restates the question, or says how or where one would find the answer."""
    description = _Kind()
    """Says what the sources do hold."""
    supposition = _Kind()
    """Introduces an example or a condition, whose figures are no result."""
    generality = _Kind()
    """Says what is usual, which is no answer in a reply that sends the reader elsewhere."""
    concession = _Kind()
    """Grants that the sources hold something other than what was asked."""
    finding = _Kind()
    """States a result or a verdict."""

    def __init__(self, patterns: Mapping[str, str]) -> None:
        self.patterns = patterns


KINDS = [name for name, each in vars(Rules).items() if isinstance(each, _Kind)]


def unwrapped(pattern: str) -> str:
    """A pattern may run over several indented lines."""
    return _LINE_BREAK.sub("", pattern)


def read_rules(
    listed: Mapping[str, Sequence[str]],
    terms: Mapping[str, str],
    respell: Callable[[str], str],
    *,
    spaced: bool,
) -> Rules:
    """In a pattern, {NAME} stands for a term and {name} for another rule."""
    if unknown := sorted(listed.keys() - KINDS):
        raise TypeError(f"there is no such kind of rule: {', '.join(unknown)}")
    named = {kind: "|".join(patterns) for kind, patterns in listed.items()} | dict(terms)

    def expand(pattern: str) -> str:
        return _TERM.sub(lambda term: f"(?:{expand(named[term[1]])})", unwrapped(pattern))

    def whole(kind: str) -> str:
        if not named.get(kind):
            return _SIGNS.get(kind, _NEVER)
        pattern = respell(expand(named[kind]))
        if spaced:
            # Trying only the starts of words is several times faster than trying every letter.
            pattern = rf"\b(?=\w)(?:{pattern})"
        return f"{pattern}|{_SIGNS[kind]}" if kind in _SIGNS else pattern

    return Rules({kind: whole(kind) for kind in KINDS})
