"""`[prices."MODEL"]`: what a model costs, in US dollars for a million tokens."""

from typing import Annotated

from pydantic import Field

from tidegauge.config.section import Section

PerMillion = Annotated[float, Field(ge=0, le=10**6)]


class Price(Section):
    input: PerMillion
    output: PerMillion
    cached: PerMillion | None = None  # Default: as other input.
