"""Figures of an answer that name something, and so claim no amount."""

import re
from collections.abc import Sequence

from tidegauge.attribution.figures.reading import Figure

_LABEL = re.compile(
    r"""\b(?:Item|Note|Form|Section|Part|Exhibit|Table)[ ]\d\d?(?![.,]?\d)
    | \b\d\d?-[KQF]\b
    | (?<![\w$€£¥.,])3M\b(?![ ](?!was|has|is)[a-z]+s\b)  # The company, but not "3M users".
    | (?i:\b\w{1,5}[ ](?:decimals?|significant[ ](?:figures|digits))\b
      | \b(?:three|six|nine|twelve|[369]|12|5[23])[ -](?:month|week)s?[ ](?:period[ ])?end(?:ed|ing)
      | \b(?:the|this|that)[ ]\w{1,5}[ -]year[ ](?:period|span)
      | \b(?:over|across)[ ]the[ ]\w{1,5}[ ]years\b)""",
    re.VERBOSE,
)
_ENDING = re.compile(
    r"(?:\bend(?:ing|s) (?:in|with)|last (?:four|4) digits\D{0,5}|[*•]{2}|尾号) ?(\d{4})\b"
)
_PHONE = re.compile(r"(?<![\d$€£¥.,])\d{1,4}+(?:[ ().-]{1,2}\d{2,8}+){1,5}+")
_PHONE_DIGITS = 7
_BETWEEN_DIGITS = re.compile(r"(?<=\d)[ ().-]{1,2}(?=\d)")
_MAX_NUMBERS = 20  # Each is a search of the evidence.


def without_labels(text: str, figures: Sequence[Figure], evidence: Sequence[str]) -> list[Figure]:
    """All but names, reporting periods, and card or phone numbers that the evidence has."""
    if not figures:
        return []
    spans = [label.span() for label in _LABEL.finditer(text)]
    numbers = [(ending, ending[1]) for ending in _ENDING.finditer(text)]
    for phone in _PHONE.finditer(text):
        digits = _BETWEEN_DIGITS.sub("", phone[0])
        if len(digits) >= _PHONE_DIGITS and not re.fullmatch(r"\d+\.\d+", phone[0]):
            numbers.append((phone, digits))
    if numbers:
        joined = _BETWEEN_DIGITS.sub("", "\n".join(evidence))
        for number, digits in numbers[:_MAX_NUMBERS]:
            if re.search(rf"{digits}(?!\d)", joined):
                spans.append(number.span())
    named = {at for span in spans for at in range(*span)}
    return [figure for figure in figures if figure.start not in named]
