"""Whether a text says what was expected of it."""

import re

from tidegauge.attribution.figures.notation import narrow
from tidegauge.attribution.figures.reading import Role, figures_in, spelled_amounts
from tidegauge.attribution.passages import compact, unescaped


def mentions(text: str, expected: str) -> bool:
    """Whether the text contains what is expected, with figures matched whole and by value."""
    wanted = narrow(expected)
    if not re.search(r"\d", wanted) and not spelled_amounts(wanted):
        if expected in text or compact(expected) in compact(text):
            return True
        if not any(figures_in(wanted)):
            return False
    return _by_value(expected) in _by_value(text)


def _by_value(text: str) -> str:
    text = narrow(unescaped(text))
    pieces, at = [], 0
    for figure in sorted(figures_in(text), key=lambda figure: figure.start):
        if figure.role is not Role.MARK and figure.start >= at:
            values = figure.values[:1] or figure.parts
            pieces += [text[at : figure.start], *(f"⟦{value}⟧" for value in values)]
            at = figure.end
    return compact("".join(pieces) + text[at:])
