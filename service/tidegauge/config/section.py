"""What the tables of the settings file have in common."""

from datetime import timedelta
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, WithJsonSchema

from tidegauge.clock import parse_duration, spell_duration

Duration = Annotated[
    timedelta,
    BeforeValidator(lambda v: v if isinstance(v, timedelta) else parse_duration(str(v))),
    PlainSerializer(spell_duration, when_used="json"),
    WithJsonSchema({"type": "string", "examples": ["1h", "7d"]}),
]
# Below one in a billion, the squared weights swamp a float's precision.
SampleRate = Annotated[float, Field(ge=1e-9, le=1, allow_inf_nan=False)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)
