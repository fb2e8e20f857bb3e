"""One piece of feedback, and whether it means "satisfied"."""

import math
import re
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from tidegauge.config.scores import ScoreSettings
from tidegauge.config.section import Lowered
from tidegauge.errors import InputError
from tidegauge.traces.fields import Id, Name, Number, Text, Time, refuse_future

_YES = {"up", "thumbs_up", "👍", "true", "yes", "pass", "like", "good"}
_NO = {"down", "thumbs_down", "👎", "false", "no", "fail", "dislike", "bad"}
_SCALE = re.compile(
    r"[\[(]?\s*(-?\d+(?:\.\d+)?)\s*(?:[-–,;:]|to|\.\.)\s*(-?\d+(?:\.\d+)?)\s*[\])]?"
)


def read_value(value: object) -> object:
    if not isinstance(value, str):
        return value
    word = re.sub(r"[ -](?=[a-z])", "_", value.strip().lower())
    if word in _YES | _NO:
        return word in _YES
    try:
        return float(re.sub(r",(?=\d{1,2}$)", ".", word))
    except ValueError:
        raise ValueError("must be true or false, up or down, or a number") from None


def _read_scale(scale: object) -> object:
    match = _SCALE.fullmatch(scale.strip()) if isinstance(scale, str) else None
    return match.groups() if match else scale


def _read_source(source: object) -> object:
    spelled = str(source).strip().lower()
    return {"human": "user", "llm": "model"}.get(spelled, spelled)


class Feedback(BaseModel):
    """A user's rating of a request or, with `source: "model"` and a `name`, a model's score."""

    model_config = ConfigDict(frozen=True)

    trace_id: Id
    value: Annotated[
        Annotated[bool, Field(strict=True)] | Number,
        BeforeValidator(read_value, json_schema_input_type=bool | float | Literal["up", "down"]),
    ]
    scale: Annotated[tuple[Number, Number], BeforeValidator(_read_scale)] | None = None
    user: Id | None = None
    comment: Text | None = None
    time: Time | None = None
    source: Annotated[Literal["user", "model"], BeforeValidator(_read_source), Lowered] = "user"
    name: Name | None = None
    higher_is_better: bool = True

    @model_validator(mode="after")
    def _has_one_meaning(self) -> Self:
        low, high = self._range
        if not 0 < high - low < math.inf:
            raise ValueError("scale: must be [low, high], with low below high")
        if self.scale is None and self.value not in (0, 1):
            raise ValueError("value: a number other than 0 or 1 needs a scale, such as [1, 5]")
        if not low <= self.value <= high:
            raise ValueError(f"value: {self.value:g} is outside the scale {low:g} to {high:g}")
        if self.source == "model" and not self.name:
            raise ValueError("name: a model's score needs the name of what scored it")
        return self

    @property
    def _range(self) -> tuple[float, float]:
        return self.scale if self.scale and not isinstance(self.value, bool) else (0, 1)

    @property
    def level(self) -> float:
        """The value on a scale from 0 to 1, where 1 is best."""
        low, high = self._range
        return (self.value - low if self.higher_is_better else high - self.value) / (high - low)

    @property
    def satisfied(self) -> bool:
        """In the best quarter of the scale."""
        return self.level >= 0.75 - 1e-9

    @property
    def scorer(self) -> str | None:
        """The model's name; None for a person's rating."""
        return self.name if self.source == "model" else None


class Score(Feedback):
    """A score as Langfuse's SDKs send it. With no `value`, it says neither good nor bad."""

    score_id: Id
    observation_id: Id | None = None
    sent: Annotated[bool, Field(strict=True)] | Number | str
    value: Number | None  # type: ignore[assignment]

    @model_validator(mode="after")
    def _has_one_meaning(self) -> Self:
        return self


def parse_scale(text: str) -> tuple[float, float]:
    match = _SCALE.fullmatch(text.strip())
    if not match or float(match[1]) >= float(match[2]):
        raise InputError(f"a scale is its lowest and highest value, such as 1-5, not {text!r}")
    return float(match[1]), float(match[2])


def fields_of(item: Mapping[str, Any], scores: Mapping[str, ScoreSettings]) -> dict[str, Any]:
    """What the item gives, over what the settings state for its name."""
    given = {key.strip().lower(): value for key, value in item.items() if value not in (None, "")}
    stated = scores.get(str(given.get("name", "")).strip())
    return (stated.model_dump(exclude_none=True) if stated else {}) | given


def read_feedback(
    item: object, warn: Callable[[str], None], now: datetime, scores: Mapping[str, ScoreSettings]
) -> Feedback:
    if not isinstance(item, dict):
        raise InputError("feedback must be a JSON object", "invalid_json")
    given = fields_of(item, scores)
    for key in given.keys() - Feedback.model_fields.keys():
        warn(f"unknown field {key[:60]!r} was ignored")
    feedback = Feedback.model_validate(given)
    if feedback.time:
        refuse_future(feedback.time, now)
    return feedback
