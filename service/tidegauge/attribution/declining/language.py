"""What the rules of one language consist of."""

import re
from collections.abc import Callable
from dataclasses import dataclass

Rule = re.Pattern[str]


def rule(*alternatives: str) -> Rule:
    """Matches any of these. Gaps in them must be bounded, to bound the cost of a reply."""
    return re.compile("|".join(alternatives))


@dataclass(frozen=True, slots=True)
class Language:
    """Rules over one folded sentence: lower case, simplified characters, no markdown."""

    hinted: Callable[[str], bool]
    """A quick test, without which a text is not worth the rules. It also sees unfolded text."""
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
    reach: int
    """How many characters of a reply are read, which bounds its cost."""
    clause_length: int
    """The fewest characters that can carry an answer."""
