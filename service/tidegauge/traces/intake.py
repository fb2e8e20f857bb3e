"""What became of the items of one request or file, and the clean JSON that each is kept as."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic import ValidationError

from tidegauge.errors import InputError, explain
from tidegauge.files.records import Record
from tidegauge.traces.fields import as_name

Item = TypeVar("Item")

DEPTH_LIMIT = 64
_WARNING_LIMIT = 20


class Stored(NamedTuple):
    id: str
    duplicate: bool = False


@dataclass(frozen=True, slots=True)
class Rejection:
    index: int
    error: str
    code: str


@dataclass(slots=True)
class Intake:
    """`ids` are those of the accepted and the duplicate items, in order. `index` counts from 0."""

    accepted: int = 0
    duplicates: int = 0
    ids: list[str] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def warn(self, warning: str) -> None:
        _warn(self.warnings, warning)

    def extend(self, part: "Intake", first_index: int) -> None:
        """Add what became of some later items."""
        self.accepted += part.accepted
        self.duplicates += part.duplicates
        self.ids += part.ids
        self.rejected += (replace(each, index=first_index + each.index) for each in part.rejected)
        for warning in part.warnings:
            self.warn(warning)


def _warn(warnings: list[str], warning: str) -> None:
    if warning not in warnings and len(warnings) < _WARNING_LIMIT:
        warnings.append(warning)


class Batch(Generic[Item]):
    """Records read into items. One that cannot be read is rejected, and costs the rest nothing."""

    def __init__(
        self, records: Iterable[Record], read: Callable[[object, Callable[[str], None]], Item]
    ) -> None:
        self.items: list[Item] = []
        self._indexes: list[int] = []
        self._apps: list[str] = []
        self._rejected: list[Rejection] = []
        self._warnings: list[str] = []
        warn = partial(_warn, self._warnings)
        for index, record in enumerate(records):
            app = record.value.get("app") if isinstance(record.value, dict) else None
            self._apps.append(app if isinstance(app, str) else "")
            try:
                if record.error:
                    raise InputError(record.error, "invalid_json")
                self.items.append(read(record.value, warn))
                self._indexes.append(index)
            except ValidationError as error:
                self._reject(index, InputError(explain(error.errors()), "invalid_field"))
            except InputError as error:
                self._reject(index, error)

    def __len__(self) -> int:
        return len(self._apps)

    def finish(self, results: Iterable[Stored | InputError]) -> Intake:
        """Add what the store made of each item."""
        intake = Intake(rejected=self._rejected, warnings=self._warnings)
        for index, result in zip(self._indexes, results, strict=True):
            if isinstance(result, InputError):
                self._reject(index, result)
            else:
                intake.ids.append(result.id)
                intake.duplicates += result.duplicate
                intake.accepted += not result.duplicate
        intake.rejected.sort(key=lambda rejection: rejection.index)
        return intake

    def app_of(self, rejection: Rejection) -> str:
        return as_name(storable(self._apps[rejection.index]))

    def _reject(self, index: int, error: InputError) -> None:
        message = str(error).encode(errors="replace").decode()
        self._rejected.append(Rejection(index, message, error.code))


def storable(value: object) -> Any:
    """The value as any JSON reader or database can hold it.

    Half an emoji becomes `?`; NaN, and integers past 64 bits, become their spelling.
    """
    return _storable(value, 0)


def _storable(value: object, depth: int) -> Any:
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, (dict, list)):
        if depth >= DEPTH_LIMIT:
            raise InputError(f"nested more than {DEPTH_LIMIT} levels deep", "too_deep")
        if isinstance(value, list):
            return [_storable(each, depth + 1) for each in value]
        kept = {}
        for key, each in value.items():  # Most are plain texts, which are spared a call.
            name = key if type(key) is str and key.isascii() else _storable(key, 0)
            kept[name] = (
                each if type(each) is str and each.isascii() else _storable(each, depth + 1)
            )
        return kept
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return str(value) if isinstance(value, int) and value.bit_length() > 63 else value
