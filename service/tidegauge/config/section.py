"""What the tables of the settings file have in common."""

import os
from datetime import timedelta
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, WithJsonSchema

from tidegauge.clock import parse_duration, spell_duration
from tidegauge.errors import InputError

Duration = Annotated[
    timedelta,
    BeforeValidator(lambda v: v if isinstance(v, timedelta) else parse_duration(str(v))),
    PlainSerializer(spell_duration, when_used="json"),
    WithJsonSchema({"type": "string", "examples": ["1h", "7d"]}),
]
# Below one in a billion, the squared weights swamp a float's precision.
SampleRate = Annotated[float, Field(ge=1e-9, le=1, allow_inf_nan=False)]
Lowered = BeforeValidator(lambda v: v.strip().lower() if isinstance(v, str) else v)


def secret(variable: str) -> str:
    """Settings name the variable that holds a secret, so that the file need not be one."""
    if not os.environ.get(variable):
        raise InputError(f"the environment variable {variable} is not set", "invalid_settings")
    return os.environ[variable]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)
