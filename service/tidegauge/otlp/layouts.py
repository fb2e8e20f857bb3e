"""An app's spans have the same keys again and again, so what follows from those alone is kept."""

import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, TypeVarTuple

Result = TypeVar("Result")
Rest = TypeVarTuple("Rest")
Keys = tuple[str, ...]

MEMORY_LIMIT = 4 << 20
_OVERHEAD = 300  # In bytes: the lists, pairs and entries that hold a key, or a layout.


class _Layouts(dict[Keys, dict[object, Any]]):
    """What is known of each. When full it forgets them all: those that are in use are soon back."""

    size = 0

    def __missing__(self, keys: Keys) -> dict[object, Any]:
        size = 2 * sum(map(sys.getsizeof, keys)) + (len(keys) + 3) * _OVERHEAD
        if size > MEMORY_LIMIT // 16:
            return {}
        if self.size + size > MEMORY_LIMIT:
            self.clear()
            self.size = 0
        self.size += size
        return self.setdefault(keys, {})


_layouts = _Layouts()


def by_keys(work: Callable[[Keys, *Rest], Result]) -> Callable[[Iterable[str], *Rest], Result]:
    """A function of keys, to be called with attributes. Its results are shared: change none."""

    def remembered(attributes: Iterable[str], *rest: *Rest) -> Result:
        known = _layouts[keys := tuple(attributes)]
        result: Result | None = known.get((work, rest))
        if result is None:
            result = known[work, rest] = work(keys, *rest)
        return result

    return remembered
