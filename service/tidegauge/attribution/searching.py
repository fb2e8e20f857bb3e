"""Searching a long text by plain scans, each of which is paid for from the trace's allowance."""

import re

from tidegauge.attribution import numerals
from tidegauge.attribution.allowance import Allowance
from tidegauge.attribution.lazy import lazy
from tidegauge.attribution.spelling import compact, spaced, typed

NUMBER = re.compile(rf"[\d{numerals.HAN}][\d{numerals.HAN}]*+(?:[.,]\d++)*+")
INSIDE_NUMBER = re.compile(r"(?<=\d)[.,]?\d|(?<=\d[.,])\d")
RESPELLING = 40  # The price of a character.
_SEARCH = 1_500
_SKIPPING = 16  # A part this long lets a scan skip most of the text.


def masked(text: str) -> str:
    return NUMBER.sub("#", text)


class Searchable:
    """A text, with the other forms in which it is searched, each made when first needed."""

    def __init__(self, text: str, allowance: Allowance) -> None:
        self.text, self.allowance = text, allowance
        self._last = 0

    @lazy
    def folded(self) -> "Searchable":
        self.allowance.read([self.text], RESPELLING)
        return Searchable(spaced(typed(self.text)).lower(), self.allowance)

    @lazy
    def compact(self) -> "Searchable":
        self.allowance.read([self.text], 2 * RESPELLING)
        return Searchable(compact(self.text), self.allowance)

    @lazy
    def masked(self) -> "Searchable":
        self.allowance.read([self.text], RESPELLING)
        return Searchable(masked(self.text), self.allowance)

    def holds(self, part: str) -> bool:
        """Whether the part is anywhere, without splitting a number: `750` is not in `7500`.

        Documents and quotes mostly come in the text's order. Going on from the last one that was
        found, they all take one pass.
        """
        at = self.find(part, self._last)
        if at < 0 and self._last:
            at = self.find(part, 0, self._last + len(part))
        self._last = self._last if at < 0 else at
        return at >= 0

    def find(self, part: str, start: int = 0, end: int | None = None) -> int:
        """Where the part first stands without splitting a number, or -1."""
        splits = INSIDE_NUMBER.match
        while (at := self.locate(part, start, end)) >= 0 and part:
            if not (splits(self.text, at) or splits(self.text, at + len(part))):
                break
            start = at + 1
        return at

    def locate(self, part: str, start: int = 0, end: int | None = None) -> int:
        """Where the part first stands, or -1."""
        self.allowance.spend(_SEARCH + 4 * len(part))
        at = self.text.find(part, start, end)
        passed = at - start if at >= 0 else max((end or len(self.text)) - start, 0)
        self.allowance.charge(passed if len(part) < _SKIPPING else passed // 2)
        return at
