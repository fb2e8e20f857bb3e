"""`[judges.NAME]`: a model, what it is asked, and how much of an app's traffic it scores."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, HttpUrl, model_validator

from tidegauge.clock import SECOND
from tidegauge.config.section import Duration, Lowered, SampleRate, Section


class JudgeSettings(Section):
    """With `metric`, it is an induced metric, which may need no model."""

    app: str | None = None  # Without one it scores no traffic, and serves commands alone.
    environment: str | None = None
    base_url: HttpUrl | None = None
    model: str | None = None
    api_key_env: str | None = None
    rubric: str = Field("groundedness", min_length=1)
    metric: Path | None = None
    own_metrics: tuple[str, ...] = ()
    sample_rate: SampleRate = 0.05
    daily_calls: int = Field(2000, ge=1)
    interval: Duration = 30 * SECOND
    concurrency: int = Field(4, ge=1, le=64)
    timeout: Duration = 60 * SECOND
    decoding: dict[str, Any] = Field(default_factory=lambda: {"temperature": 0, "max_tokens": 512})
    response_format: Annotated[Literal["json_schema", "json_object", "text"], Lowered] = (
        "json_schema"
    )

    @model_validator(mode="after")
    def _has_a_model(self) -> Self:
        if (self.base_url is None) != (self.model is None) or not (self.model or self.metric):
            raise ValueError("a judge needs both `base_url` and `model`, or an induced `metric`")
        return self
