"""`[scores.NAME]`: how to read the scores and ratings that arrive under a name."""

from typing import Self

from pydantic import FiniteFloat, model_validator

from tidegauge.config.section import Section


class ScoreSettings(Section):
    scale: tuple[FiniteFloat, FiniteFloat] | None = None
    higher_is_better: bool | None = None

    @model_validator(mode="after")
    def _scale_rises(self) -> Self:
        if self.scale and self.scale[0] >= self.scale[1]:
            raise ValueError("scale: must be [low, high], with low below high")
        return self
