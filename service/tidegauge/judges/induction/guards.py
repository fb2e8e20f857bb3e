"""The penalty for an output that is unlike any that people labelled.

Labels cover only plausible outputs, so beyond them a weighted sum may reward damage: an output with
half its words gone looks concise. A guard marks where the labelled rows end, for one symptom.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from tidegauge.judges.induction.candidate import Example
from tidegauge.judges.induction.regression import Floats
from tidegauge.judges.induction.symptoms import SYMPTOMS, measure

_USUAL = (0.025, 0.975)
_LIKED = 0.995  # Among thousands of ratings, a few are slips.
_FEWEST = 5
_FEW = 60  # So few rows show only part of what is usual, and earn a deviation more.
_FARTHEST = 10.0  # In deviations. Past it, only the logarithm of a distance counts.


@dataclass(frozen=True)
class Guard:
    name: Literal[*SYMPTOMS]  # type: ignore[valid-type]
    limit: float
    deviation: Annotated[float, Field(gt=0)]

    @property
    def says(self) -> str:
        return SYMPTOMS[self.name].says


@dataclass(frozen=True)
class Symptoms:
    """A row for each example and a column for each name. NaN where one does not apply."""

    names: Sequence[str]
    values: Floats

    @classmethod
    def of(cls, examples: Sequence[Example], names: Sequence[str]) -> "Symptoms":
        rows = [measure(example, names) if names else [] for example in examples]
        return cls(names, np.array(rows, float).reshape(len(examples), len(names)))

    def rows(self, which: np.ndarray) -> "Symptoms":
        return Symptoms(self.names, self.values[which])

    def penalties(self, guards: Sequence[Guard]) -> Floats:
        """For each example and guard, how many deviations it is past the limit."""
        values = self.values[:, [self.names.index(guard.name) for guard in guards]]
        limits, deviations = np.array([(g.limit, g.deviation) for g in guards]).reshape(-1, 2).T
        past: Floats = np.nan_to_num((values - limits) / deviations).clip(0)
        return np.where(past > _FARTHEST, _FARTHEST + np.log1p(abs(past - _FARTHEST)), past)


def fit_guards(symptoms: Symptoms, labels: Floats) -> list[Guard]:
    is_liked = labels >= labels.mean()
    guards = []
    for name, values in zip(symptoms.names, symptoms.values.T, strict=True):
        if (is_known := ~np.isnan(values)).sum() >= _FEWEST:
            guards.append(_guard(name, values[is_known], values[is_known & is_liked]))
    return guards


def _guard(name: str, values: Floats, liked: Floats) -> Guard:
    """A rare value widens the limit only if people liked its row: some labelled rows are broken."""
    low, high = np.quantile(values, _USUAL)
    deviation = max(float(values.clip(low, high).std()), SYMPTOMS[name].step)
    limit = min(high + deviation, values.max())
    if len(liked):
        limit = max(limit, np.quantile(liked, _LIKED, method="higher"))
    return Guard(name, float(limit + deviation * _FEW / len(values)), deviation)
