"""Whether an output fits the JSON Schema that its step declared."""

import json
from functools import lru_cache
from typing import Any, NoReturn

import jsonschema_rs

from tidegauge.attribution.evidence import excerpt
from tidegauge.vocabulary import Reason


def check_structure(output: str, schema: Any) -> tuple[Reason, str] | None:
    try:
        value = json.loads(output, parse_constant=_refuse)
    except (ValueError, RecursionError) as error:
        return Reason.BROKEN_STRUCTURE, f"the output is not JSON: {excerpt(str(error))}"
    if not isinstance(schema, dict):  # A schema's name, say: all that is known is "JSON".
        return None
    try:
        fault = next(_validator(json.dumps(schema)).iter_errors(value), None)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        return Reason.INVALID_SCHEMA, excerpt(str(error).partition("\n")[0])
    if fault is None:
        return None
    place = "/".join(map(str, fault.instance_path))
    return Reason.BROKEN_STRUCTURE, excerpt(f"/{place}: {fault.message}")


@lru_cache(maxsize=64)
def _validator(schema: str) -> Any:
    # The schema is the sender's: it may not make us fetch anything, or backtrack for ever.
    return jsonschema_rs.validator_for(
        json.loads(schema), retriever=_refuse, pattern_options=jsonschema_rs.RegexOptions()
    )


def _refuse(name: str) -> NoReturn:
    raise ValueError(f"{name} is not allowed here")
