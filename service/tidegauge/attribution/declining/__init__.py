"""Whether a reply answered, abstained or refused, from its text alone."""

import re

from tidegauge.vocabulary import Outcome

_REFUSAL = re.compile(
    r"\bI (?:can.?t|cannot|won.t) (?:help|assist|provide)|我(?:不能|无法)(?:协助|提供)"
)
_ABSTENTION = re.compile(r"\bI (?:don.t|do not) (?:know|have)|\bI (?:can.t|couldn.t) find|没有找到")


def read_reply(text: str) -> tuple[Outcome, str | None]:
    """The outcome, and the words of the text that decided it; None for a plain answer."""
    for outcome, rule in ((Outcome.ABSTAINED, _ABSTENTION), (Outcome.REFUSED, _REFUSAL)):
        if found := rule.search(text[:200]):
            return outcome, found[0]
    return Outcome.ANSWERED, None
