"""Whether an output fits the JSON Schema that its step declared."""

import json
from typing import Any

from tidegauge.attribution.evidence import excerpt
from tidegauge.config.patterns import refuse, validator
from tidegauge.traces.fields import as_text
from tidegauge.traces.intake import DEPTH_LIMIT
from tidegauge.vocabulary import Reason

_FEW_REFERENCES = 10
_FEW_LEVELS = 4
_CHARACTER = 100  # Its price.


def price_of_structure(output: str, schema: Any) -> int:
    return _CHARACTER * (len(output) + 10 * len(as_text(schema)))


def check_structure(output: str, schema: Any) -> tuple[Reason, str] | None:
    try:
        value = json.loads(output, parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        return Reason.BROKEN_STRUCTURE, f"the output is not JSON: {excerpt(str(error))}"
    if not isinstance(schema, dict):  # A schema's name, say: all that is known is "JSON".
        return None
    try:
        fits = validator(spelled := json.dumps(schema))
        if fits.is_valid(value):
            return None
    except ValueError as error:
        return Reason.INVALID_SCHEMA, excerpt(str(error).partition("\n")[0])
    # Finding the place tries every branch at every level, which references can make exponential.
    references = spelled.lower().count('ref"')
    if references > _FEW_REFERENCES or _is_deeper(
        value, _FEW_LEVELS if references else DEPTH_LIMIT
    ):
        return Reason.BROKEN_STRUCTURE, "the output does not fit its schema"
    fault = next(fits.iter_errors(value))
    place = "/".join(map(str, fault.instance_path))
    return Reason.BROKEN_STRUCTURE, excerpt(f"/{place}: {fault.message}")


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    inside = value.values() if isinstance(value, dict) else value
    return not levels or any(_is_deeper(each, levels - 1) for each in inside)
