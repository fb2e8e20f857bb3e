"""`[retention]` and `[limits]`."""

from datetime import datetime

from pydantic import Field

from tidegauge.config.section import Duration, Section
from tidegauge.errors import InputError


class Retention(Section):
    """Unless one is set, nothing expires."""

    content: Duration | None = None
    traces: Duration | None = None

    def refusal(self, time: datetime, now: datetime) -> InputError | None:
        """An older trace may have been counted and deleted already, and would count twice."""
        if self.traces and time < now - self.traces:
            return InputError("time: it is older than `retention.traces`", "past_retention")
        return None


class Limits(Section):
    apps: int = Field(500, ge=1)  # Each environment of one counts.
    segments: int = Field(500, ge=1)  # Of one app, in two weeks.
    versions: int = Field(1000, ge=1)  # Likewise.
    queue: int = Field(20_000, ge=1)
