"""Cohen's kappa: how far two raters agree beyond what their habits alone would give."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tidegauge.stats.rate import Bounds

_RESAMPLES = 2000


@dataclass(frozen=True)
class Kappa:
    """Undefined for one case, and where both raters only ever say one and the same thing."""

    n: int
    value: float | None = None
    interval: Bounds | None = None


def kappa(pairs: Sequence[tuple[Hashable, Hashable]], weights: Sequence[float] = ()) -> Kappa:
    """The 95% interval is from a Bayesian bootstrap of the table, with half a case of prior a cell.

    A plain bootstrap would give ten cases of perfect agreement an interval of no width.
    """
    labels = {label: at for at, label in enumerate(dict.fromkeys(x for p in pairs for x in p))}
    if len(labels) < 2 or len(pairs) < 2:
        return Kappa(len(pairs))
    w = np.array(weights or [1.0] * len(pairs))
    table = np.zeros((len(labels), len(labels)))
    np.add.at(table, tuple(np.array([(labels[a], labels[b]) for a, b in pairs]).T), w)
    effective = table * w.sum() / (w**2).sum()
    tables = np.random.default_rng(0).gamma(effective + 0.5, size=(_RESAMPLES, *table.shape))
    value, (low, high) = float(_kappa(table)), np.quantile(_kappa(tables), [0.025, 0.975])
    return Kappa(len(pairs), value, (min(float(low), value), max(float(high), value)))


def _kappa(tables: NDArray[np.float64]) -> NDArray[np.float64]:
    shares = tables / tables.sum(axis=(-2, -1), keepdims=True)
    by_chance = (shares.sum(axis=-1) * shares.sum(axis=-2)).sum(axis=-1)
    return np.asarray((np.trace(shares, axis1=-2, axis2=-1) - by_chance) / (1 - by_chance))
