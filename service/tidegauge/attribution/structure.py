"""Whether an output fits the JSON Schema that its step declared."""

import json
from functools import lru_cache
from typing import Any, NoReturn

import jsonschema_rs

from tidegauge.attribution.evidence import excerpt
from tidegauge.traces.intake import DEPTH_LIMIT
from tidegauge.vocabulary import Reason

_FEW_REFERENCES = 10
_FEW_LEVELS = 4


def check_structure(output: str, schema: Any) -> tuple[Reason, str] | None:
    try:
        value = json.loads(output, parse_constant=_refuse)
    except (ValueError, RecursionError) as error:
        return Reason.BROKEN_STRUCTURE, f"the output is not JSON: {excerpt(str(error))}"
    if not isinstance(schema, dict):  # A schema's name, say: all that is known is "JSON".
        return None
    try:
        validator = _validator(spelled := json.dumps(schema))
        if validator.is_valid(value):
            return None
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        return Reason.INVALID_SCHEMA, excerpt(str(error).partition("\n")[0])
    # Finding the place tries every branch at every level, which references can make exponential.
    references = spelled.lower().count('ref"')
    if references > _FEW_REFERENCES or _is_deeper(
        value, _FEW_LEVELS if references else DEPTH_LIMIT
    ):
        return Reason.BROKEN_STRUCTURE, "the output does not fit its schema"
    fault = next(validator.iter_errors(value))
    place = "/".join(map(str, fault.instance_path))
    return Reason.BROKEN_STRUCTURE, excerpt(f"/{place}: {fault.message}")


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    inside = value.values() if isinstance(value, dict) else value
    return not levels or any(_is_deeper(each, levels - 1) for each in inside)


@lru_cache(maxsize=64)
def _validator(schema: str) -> Any:
    # The schema is the sender's: it may not make us fetch anything, or backtrack for ever.
    return jsonschema_rs.validator_for(
        json.loads(schema), retriever=_refuse, pattern_options=jsonschema_rs.RegexOptions()
    )


def _refuse(name: str) -> NoReturn:
    raise ValueError(f"{name} is not allowed here")
