"""Taking many traces through the same work, a stage at a time.

A processor is quickest at code that it has just run. Reading and checking one trace takes more
code than its caches hold, so a few dozen traces are done sooner if all take one stage before any
takes the next. Such work is a generator with a bare `yield` between stages, of 5 to 20 µs each.
"""

import time
from collections.abc import Generator, Iterable
from typing import Any, TypeVar

T = TypeVar("T")
Staged = Generator[None, None, T]

AT_ONCE = 50  # The most traces to take together. The data of many more would crowd the caches.


def alone(work: Staged[T]) -> T:
    try:
        while True:
            next(work)
    except StopIteration as end:
        result: T = end.value
        return result


def together(works: Iterable[Staged[T]], deadline: float | None = None) -> list[T]:
    """Their results, in order. `TimeoutError` once the monotonic clock is past the deadline."""
    places = {work: place for place, work in enumerate(works)}  # Of the unfinished.
    results: list[Any] = [None] * len(places)
    while places:
        for work in list(places):
            if deadline is not None and time.monotonic() > deadline:
                raise TimeoutError
            try:
                next(work)
            except StopIteration as end:
                results[places.pop(work)] = end.value
    return results
