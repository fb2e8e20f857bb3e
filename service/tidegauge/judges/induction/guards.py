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
from tidegauge.judges.induction.regression import Floats, kendall
from tidegauge.judges.induction.symptoms import SYMPTOMS, measure

_QUANTILES = (0.9, 0.95, 0.975, 1.0)  # The strictest first.
_FEWEST = 5
_FEW = 20  # So few rows show only part of what is usual, and earn a deviation more.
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


def fit_guards(symptoms: Symptoms, predicted: Floats, labels: Floats) -> list[Guard]:
    """The strictest that lose no agreement with the labels, else ones that let every row through.

    `predicted` is in its own standard deviations, of which each deviation past a limit costs one.
    """
    unguarded = kendall(predicted, labels) or 0
    for quantile in _QUANTILES:
        known = (column[~np.isnan(column)] for column in symptoms.values.T)
        columns = zip(symptoms.names, known, strict=True)
        guards = [_guard(name, rows, quantile) for name, rows in columns if len(rows) >= _FEWEST]
        guarded = kendall(predicted - symptoms.penalties(guards).sum(axis=1), labels) or 0
        if guarded >= unguarded:
            break
    return guards


def _guard(name: str, values: Floats, quantile: float) -> Guard:
    low, high = np.quantile(values, [1 - quantile, quantile])
    deviation = max(float(values.clip(low, high).std()), SYMPTOMS[name].step)
    limit = min(high + deviation, values.max()) + deviation * _FEW / len(values)
    return Guard(name, float(limit), deviation)
