"""`[retention]` and `[limits]`."""

from pydantic import Field

from tidegauge.config.section import Duration, Section


class Retention(Section):
    """Unless one is set, nothing expires."""

    content: Duration | None = None
    traces: Duration | None = None


class Limits(Section):
    apps: int = Field(500, ge=1)  # Each environment of one counts.
    segments: int = Field(500, ge=1)  # Of one app, in two weeks.
    versions: int = Field(1000, ge=1)  # Likewise.
    queue: int = Field(20_000, ge=1)
