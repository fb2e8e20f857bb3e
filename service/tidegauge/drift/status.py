"""What each series is doing: whether it is still learning, and how small a change it can reveal."""

import math
from dataclasses import dataclass
from datetime import datetime

from tidegauge.drift.detector import Detector
from tidegauge.drift.series import SERIES, Direction, Series
from tidegauge.drift.watch import Watch
from tidegauge.ledger.rollups import moment_of
from tidegauge.vocabulary import Layer, Word


class Phase(Word):
    NO_DATA = "no_data"
    LEARNING = "learning"
    WATCHING = "watching"
    FIRING = "firing"


@dataclass(frozen=True)
class SeriesStatus:
    """It can reveal a change of the odds by `detectable_odds`: from `baseline` to `detectable`."""

    rate: str
    layer: Layer
    direction: Direction
    state: Phase
    pinned: bool = False
    learning_until: datetime | None = None
    onset: datetime | None = None
    baseline: float | None = None
    detectable: float | None = None
    detectable_odds: float | None = None


def statuses(watch: Watch) -> list[SeriesStatus]:
    return [_status(each, watch.detectors.get(each.name, Detector(0))) for each in SERIES]


def _status(series: Series, detector: Detector) -> SeriesStatus:
    if detector.since is None:
        return SeriesStatus(*series, Phase.NO_DATA, detector.pinned)
    if detector.baseline is None:
        return SeriesStatus(*series, Phase.LEARNING, detector.pinned, moment_of(detector.refit_at))
    usual, odds = detector.baseline.rate, math.exp(detector.baseline.target)
    changed = usual * odds / (usual * odds + 1 - usual)
    is_rise, episode = series.direction is Direction.RISE, detector.firing
    return SeriesStatus(
        *series,
        Phase.FIRING if episode else Phase.WATCHING,
        detector.pinned,
        onset=moment_of(episode.onset) if episode else None,
        baseline=usual if is_rise else 1 - usual,
        detectable=changed if is_rise else 1 - changed,
        detectable_odds=odds,
    )
