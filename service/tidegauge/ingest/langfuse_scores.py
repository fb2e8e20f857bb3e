"""Reading a score as Langfuse's SDKs send it, alone or in an ingestion event."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictBool
from pydantic.alias_generators import to_camel

from tidegauge.config import Settings
from tidegauge.errors import InputError
from tidegauge.feedback.model import Score
from tidegauge.feedback.record import Received
from tidegauge.otlp.evaluations import Evaluation
from tidegauge.traces.fields import Id, Name, Number, Text, Time, as_name
from tidegauge.traces.intake import storable
from tidegauge.traces.masking import Masker
from tidegauge.traces.shapes import mapping
from tidegauge.traces.trace import new_id

_OTLP_ID = re.compile(r"[0-9a-fA-F]{32}")
_Kind = Literal["NUMERIC", "BOOLEAN", "CATEGORICAL", "TEXT", "CORRECTION"]


class _Sent(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    id: Id = Field(default_factory=new_id)
    trace_id: Id
    observation_id: Id | None = None
    name: Name
    value: StrictBool | Number | str
    data_type: Annotated[_Kind, BeforeValidator(lambda kind: str(kind).upper())] | None = None
    comment: Text | None = None
    timestamp: Time | None = None


def score_in(event: object) -> dict[str, Any]:
    """The score that an ingestion event carries."""
    fields = mapping(event)
    if (kind := fields.get("type")) != "score-create":
        detail = (
            f"an event of type {str(kind)[:40]!r} is not stored, only 'score-create': send traces"
            " with Langfuse's OpenTelemetry SDKs (Python 3, JS 4, or later)"
        )
        raise InputError(detail, "unknown_event")
    return {"timestamp": fields.get("timestamp"), **mapping(fields.get("body"))}


def read_score(item: object, settings: Settings, masker: Masker, now: datetime) -> Received:
    if not isinstance(item, dict):
        raise InputError("a score must be a JSON object", "invalid_json")
    if not item.get("traceId"):
        detail = "traceId: only a score of a trace is stored, not one of a session or dataset run"
        raise InputError(detail, "no_trace")
    sent = _Sent.model_validate({k: v for k, v in storable(item).items() if v is not None})
    value, comment = sent.value, sent.comment
    if sent.data_type == "BOOLEAN" and value in (0, 1):
        value = bool(value)
    elif sent.data_type in ("TEXT", "CORRECTION"):  # Content, which expires as comments do.
        value, comment = sent.data_type.lower(), f"{value}\n{comment or ''}".strip()
    label, number = (value.strip().lower(), None) if isinstance(value, str) else ("", value)
    evaluation = Evaluation(sent.trace_id, sent.name, label, number, False, None, 0)
    level = evaluation.level(settings.scores.get(sent.name))
    score = Score(
        score_id=sent.id,
        trace_id=sent.trace_id.lower() if _OTLP_ID.fullmatch(sent.trace_id) else sent.trace_id,
        observation_id=sent.observation_id,
        name=sent.name,
        source="model",
        sent=as_name(masker.value(value)) if isinstance(value, str) else value,
        value=level,
        scale=(0, 1),
        comment=masker.value(comment),
    )
    time = min(sent.timestamp, now) if sent.timestamp else None
    return Received(score.model_copy(update={"time": time}), now)
