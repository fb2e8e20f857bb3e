"""`[apps.NAME.checks.CHECK]`: a rule of the app's own, which fails a layer under its name."""

import json
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from tidegauge.config.patterns import Regex, validator
from tidegauge.config.section import Lowered, Section
from tidegauge.vocabulary import Layer, Reason

_NAME = re.compile(r"[a-z][a-z0-9_-]{0,63}")


def _free(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise ValueError("a check's name is a small letter, then up to 63 of a-z, 0-9, _ and -")
    if Reason.stored(name.replace("-", "_")).is_known:
        raise ValueError("a built-in reason has this name; choose another")
    return name


def _usable(schema: dict[str, JsonValue]) -> dict[str, JsonValue]:
    validator(json.dumps(schema))
    return schema


CheckName = Annotated[str, AfterValidator(_free)]
_Patterns = Annotated[
    tuple[Regex, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)
]
_Schema = Annotated[
    dict[str, JsonValue],
    BeforeValidator(lambda v: json.loads(v) if isinstance(v, str) else v),
    AfterValidator(_usable),
]


class CheckSettings(Section):
    layer: Layer
    on: Annotated[Literal["output", "input", "layer"], Lowered] = "output"
    must_match: _Patterns = ()
    must_not_match: _Patterns = ()
    max_chars: int | None = Field(None, ge=0, strict=True)
    json_schema: _Schema | None = Field(None, alias="schema")

    @model_validator(mode="after")
    def _has_a_rule(self) -> Self:
        has_patterns = self.must_match or self.must_not_match
        if not has_patterns and self.max_chars is None and self.json_schema is None:
            raise ValueError("give must_match, must_not_match, max_chars or schema")
        if self.on == "layer" and self.layer is Layer.END_TO_END:
            raise ValueError("end_to_end has no content of its own; check the output or the input")
        return self


def reason_named(code: object) -> Reason:
    """A built-in reason however it is spelled, or what may be the name of an app's own check."""
    try:
        return Reason(code)  # type: ignore[call-arg, arg-type]
    except ValueError:
        return Reason.stored(_free(str(code)))
