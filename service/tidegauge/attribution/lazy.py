"""An attribute that is worked out when it is first read."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functools import cached_property as lazy
else:

    class lazy:  # noqa: N801
        """`cached_property` without the lock that makes it slow before Python 3.12."""

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self._compute, self._name = compute, compute.__name__

        def __get__(self, instance: object, owner: type | None = None) -> Any:
            if instance is None:
                return self
            setattr(instance, self._name, value := self._compute(instance))
            return value


__all__ = ["lazy"]
