"""The errors that users see: each has a stable code, and a message that names the cause."""

from pydantic import ValidationError


class InputError(ValueError):
    """What the caller sent or asked for cannot be used."""

    status = 422

    def __init__(self, detail: str, code: str = "invalid_input") -> None:
        super().__init__(detail)
        self.code = code


class NotFoundError(InputError):
    status = 404


class TooLargeError(InputError):
    status = 413


class UnavailableError(Exception):
    """The store is busy or down. Nothing was acknowledged, so the caller may try again."""


def explain(error: ValidationError) -> str:
    """Name each bad field and its fault, without repeating the value."""
    faults = []
    for fault in error.errors(include_input=False, include_url=False)[:5]:
        place = ".".join(str(part) for part in fault["loc"])
        unknown = fault["type"] == "extra_forbidden"
        message = "unknown key" if unknown else fault["msg"].removeprefix("Value error, ")
        faults.append(f"{place}: {message}" if place else message)
    return "; ".join(faults)
