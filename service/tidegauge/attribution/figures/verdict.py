"""The figure check, from its cheapest test to its dearest."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tidegauge.attribution import numerals
from tidegauge.attribution.allowance import Allowance
from tidegauge.attribution.figures import prices
from tidegauge.attribution.figures.known import Known, is_copied
from tidegauge.attribution.figures.labels import without_labels
from tidegauge.attribution.figures.notation import narrow, plain
from tidegauge.attribution.figures.reading import (
    Figure,
    Role,
    figures_in,
    from_digits,
    spelled_amounts,
)
from tidegauge.attribution.figures.unshown import Claims
from tidegauge.attribution.figures.working import Working

_MAX_SEARCHES = 64  # Past this, one reading of the whole evidence is cheaper.
_MAX_UNSHOWN = 50
_WORKING = 120  # A figure this near to a sum has had its working shown.

_EQUATION = re.compile(r"[=≈](?<![=<>!]=)\s?[-−($€£¥]{0,3}\d")
_PERIOD = re.compile(
    r"(?: ?(?:[-–]|to|or) ?\d\d?)?[ -]((?:business |working )?(?:hour|day|week|month))s?\b"
)
_YEARS = re.compile(r"[ -](?:fiscal )?years?\b")


class Verdict(NamedTuple):
    """Figures as the answer spells them, each once and in order."""

    unsupported: tuple[str, ...] = ()
    unshown: tuple[str, ...] = ()  # Said to be worked out, with no working to check.


def check_figures(
    answer: str,
    sources: Iterable[str],
    question: str = "",
    *,
    instructions_known: bool = True,
    allowance: Allowance | None = None,
) -> Verdict:
    """Judge the answer's figures. `question` says what was asked for, and supports none of them."""
    allowance = allowance or Allowance()
    written, count = answer, prices.pay_for_reading([answer], allowance)
    answer = plain(answer)
    text = narrow(answer)
    if not count and text == written:  # Respelling can bring a numeral to light.
        return Verdict()
    evidence = list(sources)
    doubtful = _not_copied(text, evidence, allowance)
    has_equation = ("=" in text or "≈" in text) and _EQUATION.search(text)
    if not doubtful and not has_equation:
        return Verdict()
    prices.pay_for_reading(evidence, allowance)
    known = Known(evidence)
    missing = [figure for figure in doubtful if not known.supports(figure)]
    missing = without_labels(text, missing, known.texts)
    if not instructions_known:
        missing = [figure for figure in missing if not _may_be_policy(text, figure, known)]
    if not missing and not has_equation:
        return Verdict()

    prices.pay_for_reading([text], allowance)
    figures = sorted(figures_in(text), key=_start)
    counted = _counts(text, question, figures, missing)
    working = Working(text, figures, known, allowance)
    left = working.unexplained([figure for figure in missing if figure.start not in counted])
    wrong = list(working.miscalculated())
    if wrong and not missing:
        wrong = [each for each in wrong[:_MAX_SEARCHES] if not _is_quoted(text, each, known)]
    unshown = []
    if 0 < len(left) <= _MAX_UNSHOWN and not wrong:
        allowance.spend(prices.CHARACTER * sum(map(len, evidence)) + prices.RESULT * len(left))
        starts = set(map(_start, left))
        sound = [figure for figure in figures if figure.start not in starts]
        claims = Claims(text, question, sound, left, known)
        unshown = [
            figure
            for figure in left
            if not working.is_near_sum(figure.start - _WORKING, figure.end + _WORKING)
            and figure.start not in working.operands
            and claims.is_unshown(figure)
        ]
    excused = set(map(_start, unshown))
    failed = [figure for figure in (*left, *wrong) if figure.start not in excused]
    return Verdict(_spelled(answer, failed), _spelled(answer, unshown))


def _not_copied(text: str, evidence: Sequence[str], allowance: Allowance) -> list[Figure]:
    figures = [
        from_digits(text, number)
        for count, number in enumerate(numerals.IN_DIGITS.finditer(text))
        if not numerals.is_mark(text, *number.span())
        and not (count < _MAX_SEARCHES and is_copied(number[0], evidence, allowance))
        and not numerals.is_name(text, *number.span())
    ]
    return sorted(figures + spelled_amounts(text), key=_start)


def _counts(
    text: str, question: str, figures: Sequence[Figure], missing: Sequence[Figure]
) -> set[int]:
    """Where the answer counts its list ("3 ways") or the years named ("a 3-year average")."""
    listed = {part for figure in figures if figure.role is Role.MARK for part in figure.parts}
    years = {int(year) for each in (text, question) for year in numerals.YEAR.findall(each)}
    spans = {len(years), max(years) - min(years) + 1} if len(years) > 1 else set()
    return {
        figure.start
        for figure in missing
        if (not figure.measured and not listed.isdisjoint(figure.values))
        or (_YEARS.match(text, figure.end) and not spans.isdisjoint(figure.written))
    }


def _may_be_policy(text: str, figure: Figure, known: Known) -> bool:
    """A period such as "5 to 7 business days", in a unit that no source uses, is house rules."""
    period = _PERIOD.match(text, figure.end)
    return period is not None and period[1] not in known.periods


def _is_quoted(text: str, result: Figure, known: Known) -> bool:
    """A source's own bad sum is no fault of the model that repeats it."""
    ending = text[max(result.start - 8, 0) : result.end]
    return any(ending in source for source in known.texts)


def _spelled(answer: str, figures: Sequence[Figure]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(answer[f.start : f.end] for f in sorted(figures, key=_start)))


def _start(figure: Figure) -> int:
    return figure.start
