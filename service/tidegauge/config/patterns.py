"""Patterns and schemas that users write. None can make a check backtrack or fetch anything."""

import json
from functools import lru_cache
from typing import Annotated, Any, NoReturn

from pydantic import AfterValidator, Field

_PATTERN_LIMIT = 2_000
_MEMORY_A_PATTERN = 2**20


@lru_cache(maxsize=256)
def compiled(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors, options.never_capture, options.max_mem = False, True, _MEMORY_A_PATTERN
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise ValueError(f"not an RE2 pattern ({cause})") from None


def _usable(pattern: str) -> str:
    compiled(pattern)
    return pattern


Regex = Annotated[str, Field(min_length=1, max_length=_PATTERN_LIMIT), AfterValidator(_usable)]


@lru_cache(maxsize=64)
def validator(schema: str) -> Any:
    """Of a JSON Schema's text. One that cannot be used is a ValueError."""
    import jsonschema_rs

    try:
        return jsonschema_rs.validator_for(
            json.loads(schema), retriever=refuse, pattern_options=jsonschema_rs.RegexOptions()
        )
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise ValueError(str(error).partition("\n")[0]) from None


def refuse(name: str) -> NoReturn:
    raise ValueError(f"{name} is not allowed here")
