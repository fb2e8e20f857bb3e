"""`[apps.NAME]`: how one app's traces are read and checked."""

from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from tidegauge.config.checks import CheckName, CheckSettings
from tidegauge.config.section import SampleRate, Section
from tidegauge.vocabulary import Layer, Reason

_FOR_CHECKS = {
    "checks",
    "empty_retrieval",
    "approval_tools",
    "disabled_checks",
    "retriever_tools",
    "routes",
    "abstention_phrases",
    "refusal_phrases",
}

Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=2)]


class DriftSettings(Section):
    false_alarms: float = Field(1, ge=0.001, le=30)  # For each series, in 30 days.
    smallest_odds: float = Field(2, gt=1, le=100)
    sign_floor: float = Field(0.05, ge=0, le=0.3)  # What topics alone may bring a sign to.


class AppSettings(Section):
    sample_rate: SampleRate | None = None
    empty_retrieval: Literal["unverified", "fail"] = "unverified"
    approval_tools: tuple[str, ...] = ()
    disabled_checks: tuple[Reason, ...] = ()
    checks: dict[CheckName, CheckSettings] = Field(default_factory=dict)
    retriever_tools: tuple[str, ...] = ()
    segment_attribute: str | None = None
    routes: tuple[str, ...] = ()
    abstention_phrases: tuple[Phrase, ...] = ()
    refusal_phrases: tuple[Phrase, ...] = ()
    feedback_scores: tuple[str, ...] = ()
    owners: dict[Layer, str] = Field(default_factory=dict)
    drift: DriftSettings = DriftSettings()

    @cached_property
    def for_checks(self) -> str:
        """The settings that can change an assessment, where they are not the defaults."""
        return self.model_dump_json(include=_FOR_CHECKS, exclude_defaults=True)
