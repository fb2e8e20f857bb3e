"""The errors that users see: each has a stable code, and a message that names the cause."""

from collections.abc import Mapping, Sequence
from typing import Any


class InputError(ValueError):
    """What the caller sent or asked for cannot be used."""

    status = 422

    def __init__(self, detail: str, code: str = "invalid_input") -> None:
        super().__init__(detail)
        self.code = code


class UnreadableError(InputError):
    status = 400


class NotFoundError(InputError):
    status = 404


class ConflictError(InputError):
    status = 409


class TooLargeError(InputError):
    status = 413


class UnavailableError(Exception):
    """The store is busy or down. Nothing was acknowledged, so the caller may try again."""


def explain(faults: Sequence[Mapping[str, Any]]) -> str:
    """Name the field and the cause of each of pydantic's errors."""
    lines = []
    for fault in faults[:5]:
        path = [str(part) for part in fault["loc"] if "[" not in str(part)]
        unknown = fault["type"] == "extra_forbidden"
        message = "unknown key" if unknown else fault["msg"].removeprefix("Value error, ")
        lines.append(f"{'.'.join(path)}: {message}" if path else message)
    return "; ".join(lines)
