"""Keeping what was worked out from rows for as long as those rows stay the same."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Generic, NamedTuple, TypeVar

from sqlalchemy import Connection

T = TypeVar("T")


class _Kept(NamedTuple, Generic[T]):
    basis: object
    value: T
    size: int


class Memo(Generic[T]):
    """Values whose sizes add up to at most `limit`. The one that was used longest ago goes first.

    Callers share a value, so they must not change it.
    """

    def __init__(self, limit: int, size: Callable[[T], int] = lambda value: 0) -> None:
        self._room, self._limit, self._size = limit, limit, size
        self._kept: OrderedDict[Hashable, _Kept[T]] = OrderedDict()
        self._lock = Lock()

    def get(self, connection: Connection, key: Hashable, basis: object, work: Callable[[], T]) -> T:
        """`basis` is all else that the value depends on, such as stamps read in this snapshot."""
        key = connection.engine, key
        with self._lock:
            if (kept := self._kept.get(key)) and kept.basis == basis:
                self._kept.move_to_end(key)
                return kept.value
            self._drop(key)
        del kept  # So that the old value's memory is free for the new one.
        value = work()
        if (size := 1 + self._size(value)) <= self._limit:
            with self._lock:
                self._drop(key)
                self._kept[key] = _Kept(basis, value, size)
                self._room -= size
                while self._room < 0:
                    self._drop(next(iter(self._kept)))
        return value

    def _drop(self, key: Hashable) -> None:
        if kept := self._kept.pop(key, None):
            self._room += kept.size
