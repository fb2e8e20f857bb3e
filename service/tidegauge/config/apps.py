"""`[apps.NAME]`: how one app's traces are read and checked."""

from functools import cached_property
from typing import Literal

from pydantic import Field

from tidegauge.config.section import SampleRate, Section
from tidegauge.vocabulary import Layer, Reason


class AppSettings(Section):
    sample_rate: SampleRate | None = None
    empty_retrieval: Literal["unverified", "fail"] = "unverified"
    approval_tools: tuple[str, ...] = ()
    disabled_checks: tuple[Reason, ...] = ()
    owners: dict[Layer, str] = Field(default_factory=dict)

    @cached_property
    def for_checks(self) -> str:
        """The settings that can change an assessment, where they are not the defaults."""
        return self.model_dump_json(exclude={"sample_rate", "owners"}, exclude_defaults=True)
