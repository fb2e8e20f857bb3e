"""What the figure check pays from a trace's allowance."""

import re
from collections.abc import Sequence

from tidegauge.attribution import numerals
from tidegauge.attribution.allowance import Allowance

CHARACTER = 300  # To read a text for its figures.
FIGURE = 15_000
OPERAND = 60_000  # To parse and work out the sum that it stands in.
RESULT = 700_000  # To try the figures around it.

_NUMERAL = re.compile(
    rf"\d[\d.,]{{0,12}}|[{numerals.HAN}]{{1,6}}|{numerals.IN_WORDS.pattern}",
    numerals.IN_WORDS.flags,
)


def pay_for_reading(texts: Sequence[str], allowance: Allowance) -> None:
    allowance.spend(sum(FIGURE + CHARACTER * len(text) for text in texts))
    allowance.spend(FIGURE * sum(len(_NUMERAL.findall(text)) for text in texts))
