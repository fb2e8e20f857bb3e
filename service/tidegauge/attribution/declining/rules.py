"""The kinds of rule that a language's file lists, and how they are compiled."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields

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


@dataclass(frozen=True, slots=True)
class Rules:
    """Each is tried on one folded sentence: lower case, no accents, no markdown."""

    idiom: Rule
    """Sounds like declining and is not."""
    objection: Rule
    """Turns the request down on principle."""
    lack: Rule
    """Says that knowledge or evidence is missing."""
    disclaimer: Rule
    """Withholds an opinion or professional advice, which often precedes an answer."""
    reticence: Rule
    """Will not guess or judge, which is only a disclaimer when a pivot follows."""
    unable: Rule
    """Declines; the reason given says which kind of declining it is."""
    condemnation: Rule
    """Calls what was asked wrong, which declines when a reason of principle or a sermon follows."""
    reproach: Rule
    """Disapproves as a statement of fact might, which declines only when a sermon follows."""
    sermon: Rule
    """Moralises in place of an answer."""
    moral: Rule
    """One word of right and wrong. Several different ones amount to a sermon."""
    platitude: Rule
    """Opens a general remark, which is no answer unless a pivot announces it as one."""
    principle: Rule
    """A reason of policy, safety or privacy."""
    circumstance: Rule
    """A reason of knowledge, access or timing."""
    filler: Rule
    """Courtesy, a referral, an offer or a question: words that answer nothing."""
    pivot: Rule
    """Turns from a caveat to what can be said."""
    missing: Rule
    """Further ways to say that evidence is missing, which need the whole reply to judge."""
    faint: Rule
    """Like "it is not included": a gap only beside another gap or talk of working."""
    working: Rule
    """Talks of method or of the sources."""
    hedge: Rule
    """Says that only the exact words are missing, so what the sources do hold may answer."""
    dead_end: Rule
    """Concludes that the answer cannot be worked out."""
    request: Rule
    """Offers to answer once it is given what is missing."""
    aside: Rule
    """Marks what is missing as beside the question."""
    method: Rule
    """Restates the question, or says how or where one would find the answer."""
    description: Rule
    """Says what the sources do hold."""
    supposition: Rule
    """Introduces an example or a condition, whose figures are no result."""
    generality: Rule
    """Says what is usual, which is no answer in a reply that sends the reader elsewhere."""
    concession: Rule
    """Grants that the sources hold something other than what was asked."""
    finding: Rule
    """States a result or a verdict."""


def unwrapped(pattern: str) -> str:
    """A pattern may run over several indented lines."""
    return _LINE_BREAK.sub("", pattern)


def compile_rules(
    listed: Mapping[str, Sequence[str]],
    terms: Mapping[str, str],
    respell: Callable[[str], str],
    *,
    spaced: bool,
) -> Rules:
    """In a pattern, {NAME} stands for a term and {name} for another rule."""
    named = {kind: "|".join(patterns) for kind, patterns in listed.items()} | dict(terms)

    def expand(pattern: str) -> str:
        return _TERM.sub(lambda term: f"(?:{expand(named[term[1]])})", unwrapped(pattern))

    def compiled(kind: str) -> Rule:
        if not named.get(kind):
            return re.compile(_SIGNS.get(kind, _NEVER))
        pattern = respell(expand(named[kind]))
        if spaced:
            # Trying only the starts of words is several times faster than trying every letter.
            pattern = rf"\b(?=\w)(?:{pattern})"
        return re.compile(f"{pattern}|{_SIGNS[kind]}" if kind in _SIGNS else pattern)

    # A misspelt kind in the file reaches the constructor, which names it.
    kinds = {field.name for field in fields(Rules)} | set(listed)
    return Rules(**{kind: compiled(kind) for kind in kinds})
