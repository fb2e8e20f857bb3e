"""Whether a text says what was expected of it."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from tidegauge.attribution.figures.notation import narrow
from tidegauge.attribution.figures.prices import pay_for_reading
from tidegauge.attribution.figures.reading import Role, figures_in, spelled_amounts
from tidegauge.attribution.searching import Searchable
from tidegauge.attribution.spelling import compact, unescaped


def unmentioned(text: Searchable, expected: Iterable[str]) -> Iterator[str]:
    """What the text lacks of what is expected, with figures matched whole and by value."""

    @cache
    def by_value() -> Searchable:
        pay_for_reading([text.text], text.allowance)
        return Searchable(_by_value(text.text), text.allowance)

    for each in expected:
        pay_for_reading([each, each], text.allowance)
        wanted = narrow(each)
        is_prose = not re.search(r"\d", wanted) and not spelled_amounts(wanted)
        if is_prose and (text.locate(each) >= 0 or text.compact.locate(compact(each)) >= 0):
            continue
        if (is_prose and not any(figures_in(wanted))) or by_value().locate(_by_value(each)) < 0:
            yield each


def _by_value(text: str) -> str:
    text = narrow(unescaped(text))
    pieces, at = [], 0
    for figure in sorted(figures_in(text), key=lambda figure: figure.start):
        if figure.role is not Role.MARK and figure.start >= at:
            values = figure.values[:1] or figure.parts
            pieces += [text[at : figure.start], *(f"⟦{value}⟧" for value in values)]
            at = figure.end
    return compact("".join(pieces) + text[at:])
