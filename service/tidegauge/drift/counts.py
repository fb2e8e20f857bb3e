"""One series' trials and events, with a row for each minute and segment that had any."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Period = tuple[int, int]  # From a minute since 1970, up to but not including another.


def sums(groups: Integers, values: Floats) -> Floats:
    """The sum of the values in each group, the groups being numbered from 0."""
    return np.bincount(groups, values).astype(np.float64, copy=False)


@dataclass(frozen=True)
class Counts:
    """Rows are in order of time, and `segment` indexes `segments`. Counts need not be whole."""

    minute: Integers
    segment: Integers
    trials: Floats
    events: Floats
    segments: Sequence[str]

    @classmethod
    def of(
        cls, minute: ArrayLike, segment: Sequence[str], trials: ArrayLike, events: ArrayLike
    ) -> Self:
        numbers = {name: number for number, name in enumerate(dict.fromkeys(segment))}
        counts = cls(
            np.asarray(minute, np.int64),
            np.array([numbers[name] for name in segment], np.int64),
            np.asarray(trials, np.float64),
            np.asarray(events, np.float64),
            list(numbers),
        )
        order = np.argsort(counts.minute, kind="stable")
        return counts.rows(order[counts.trials[order] > 0])

    def __len__(self) -> int:
        return len(self.minute)

    def rows(self, which: slice | Integers) -> Self:
        columns = self.minute[which], self.segment[which], self.trials[which], self.events[which]
        return type(self)(*columns, self.segments)

    def between(self, start: int, end: int) -> Self:
        return self.rows(slice(*self.minute.searchsorted([start, end])))

    def within(self, periods: Sequence[Period]) -> Self:
        ranges = [np.arange(*self.minute.searchsorted(period)) for period in periods]
        return self.rows(np.concatenate(ranges) if ranges else slice(0))

    def inverted(self) -> Self:
        """A fall in these counts' rate is a rise in the inverted ones'."""
        return replace(self, events=self.trials - self.events)

    def by_minute(self, *columns: Floats) -> tuple[Integers, list[Floats]]:
        """The minutes that have rows, and each column's sum in each."""
        firsts = np.flatnonzero(np.diff(self.minute, prepend=self.minute[0] - 1))
        return self.minute[firsts], [np.add.reduceat(column, firsts) for column in columns]
