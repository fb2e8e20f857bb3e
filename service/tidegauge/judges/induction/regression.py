"""One-component partial least squares on a few columns, and honest figures for how good it is.

With one component, each weight is its column's correlation with the label. The columns are chosen
one at a time, each for what it adds to the fit, so that near-duplicates do not crowd the places.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
# From every row's prediction and the rows that may be learned from, the final predictions.
Amend = Callable[[Floats, NDArray[np.bool_]], Floats]

MOST = 5
_TAILS = (0.025, 0.975)
_FOLDS, _REPEATS, _SHUFFLES = 5, 4, 999


@dataclass(frozen=True)
class Table:
    """NaN is a missing score. A column that is `rising` may only count in favour of an output."""

    scores: Floats
    labels: Floats
    groups: Integers  # Rows of one input share a number.
    rising: NDArray[np.bool_]

    def rows(self, which: NDArray[np.bool_]) -> "Table":
        return Table(self.scores[which], self.labels[which], self.groups[which], self.rising)


@dataclass(frozen=True)
class Scale:
    """A z-score, clipped first so that one wild value cannot flatten the rest."""

    low: float
    high: float
    mean: float
    deviation: float

    @classmethod
    def of(cls, column: Floats) -> "Scale":
        known = column[~np.isnan(column)]
        if not len(known) or np.ptp(known) <= 1e-12 * np.abs(known).max():
            return cls(0, 0, 0, 1)
        low, high = np.quantile(known, _TAILS)
        low, high = (low, high) if low < high else (known.min(), known.max())
        clipped = known.clip(low, high)
        return cls(float(low), float(high), float(clipped.mean()), float(clipped.std()))

    def __call__(self, column: Floats) -> Floats:
        """A missing score moves the result neither way."""
        z = (column.clip(self.low, self.high) - self.mean) / self.deviation
        return np.where(np.isnan(z), 0.0, z)


@dataclass(frozen=True)
class Fit:
    """Weights are 0 for the columns that were not chosen, and their sizes sum to 1."""

    scales: list[Scale]
    weights: Floats

    def __call__(self, scores: Floats) -> Floats:
        return _standardised(scores, self.scales) @ self.weights


@dataclass(frozen=True)
class Validation:
    """Mean Kendall τ on held-out folds, of the fit and of the best single column."""

    kendall_tau: float | None
    single_tau: float | None
    p_value: float
    held_out: Floats  # Each row's prediction by a fit that had not seen it.


def fit(table: Table, most: int = MOST) -> Fit:
    scales = [Scale.of(column) for column in table.scores.T]
    [weights], _ = _choose(_standardised(table.scores, scales), table.labels[None], table, most)
    return Fit(scales, weights / (np.abs(weights).sum() or 1))


def validate(
    table: Table, rng: np.random.Generator, most: int = MOST, amend: Amend | None = None
) -> Validation:
    taus: list[list[float | None]] = []
    held_out = np.zeros(len(table.labels))
    for test in _folds(table.groups, rng):
        train, labels = table.rows(~test), table.labels[test]
        whole, single = (fit(train, columns)(table.scores) for columns in (most, 1))
        held_out[test] = (amend(whole, ~test) if amend else whole)[test]
        taus.append([kendall(held_out[test], labels), kendall(single[test], labels)])
    defined = [each for each in taus if each[0] is not None]
    tau, single_tau = np.mean(np.array(defined), axis=0).tolist() if defined else (None, None)
    return Validation(tau, single_tau, p_value(table, rng, most), held_out)


def p_value(table: Table, rng: np.random.Generator, most: int = MOST) -> float:
    """How often shuffled labels are fitted as well. Rows of one input are shuffled as a block."""
    rows = len(table.labels)
    places = rng.random((_SHUFFLES, table.groups.max() + 1)).argsort(axis=1)[:, table.groups]
    shuffled = np.empty((_SHUFFLES, rows))
    by_group = np.argsort(table.groups, kind="stable")
    shuffled[:, by_group] = table.labels[(places + rng.random((_SHUFFLES, rows))).argsort(axis=1)]
    z = _standardised(table.scores, [Scale.of(column) for column in table.scores.T])
    _, quality = _choose(z, np.vstack([table.labels, shuffled]), table, most)
    return float(np.mean(quality >= quality[0] - 1e-12))


def kendall(predicted: Floats, labels: Floats) -> float | None:
    """Kendall's τ-b: undefined for constant labels, and 0 for a constant prediction."""
    from scipy.stats import kendalltau  # It takes half a second to import.

    if not np.ptp(labels):
        return None
    return float(kendalltau(predicted, labels).statistic) if np.ptp(predicted) else 0.0


def _standardised(scores: Floats, scales: list[Scale]) -> Floats:
    return np.column_stack([scale(column) for scale, column in zip(scales, scores.T, strict=True)])


def _choose(z: Floats, labels: Floats, table: Table, most: int) -> tuple[Floats, Floats]:
    """For each row of `labels` at once: the weights, and how well their sum correlates with it."""
    centred = labels - labels.mean(axis=1, keepdims=True)
    r = centred @ z / len(z) / (labels[0].std() or 1)
    r[(r < 0) & table.rising] = 0
    between, each = z.T @ z / len(z), np.arange(len(r))
    weights, quality = np.zeros_like(r), np.zeros(len(r))
    for _ in range(most):
        shared = weights @ between
        covariance = (weights**2).sum(axis=1, keepdims=True) + r**2
        variance = (shared * weights).sum(axis=1, keepdims=True) + 2 * r * shared
        gain = covariance / np.sqrt(variance + r**2 * between.diagonal() + 1e-12) * (weights == 0)
        best = gain.argmax(axis=1)
        better = each[gain[each, best] > quality + 1e-6]
        weights[better, best[better]] = r[better, best[better]]
        quality[better] = gain[better, best[better]]
    return weights, quality


def _folds(groups: Integers, rng: np.random.Generator) -> Iterator[NDArray[np.bool_]]:
    """Each holds whole inputs, and at least five rows or so, for a τ to mean anything."""
    count = groups.max() + 1
    folds = min(_FOLDS, count, max(len(groups) // 5, 2))
    for _ in range(_REPEATS):
        fold = rng.permutation(count)[groups] % folds
        yield from (fold == number for number in range(folds))
