"""What the figure check pays from a trace's allowance."""

import re
from collections.abc import Sequence

from tidegauge.attribution import numerals
from tidegauge.attribution.allowance import Allowance

CHARACTER = 300  # To read a text for its figures.
FIGURE = 15_000
OPERAND = 60_000  # To parse and work out the sum that it stands in.
RESULT = 700_000  # To try the figures around it.

_DIGITS = re.compile(r"[0-9][0-9.,]{0,12}")
_HAN = re.compile(rf"[{numerals.HAN}][{numerals.HAN}]{{0,5}}")


def pay_for_reading(texts: Sequence[str], allowance: Allowance) -> int:
    """Returns how many numerals they have."""
    allowance.spend(FIGURE * len(texts) + CHARACTER * sum(map(len, texts)))
    count = sum(map(_count_numerals, texts))
    allowance.spend(FIGURE * count)
    return count


def _count_numerals(text: str) -> int:
    count = len(_DIGITS.findall(text)) + len(list(numerals.in_words(text)))
    return count if text.isascii() else count + len(_HAN.findall(text))
