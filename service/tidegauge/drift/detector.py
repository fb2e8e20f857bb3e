"""The detector of one series: it learns, watches, fires and resolves. Times are minutes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tidegauge.config.apps import DriftSettings
from tidegauge.drift.baseline import DAY, STRICT, Baseline, Tolerance, learn, threshold
from tidegauge.drift.counts import Counts, Period
from tidegauge.drift.tails import Histograms
from tidegauge.vocabulary import AlertState

LEARNING = 120
TRAINING = 7 * DAY
LONGEST_EPISODE = 3 * DAY
_FEWEST_MINUTES = 4.5  # In which the capped evidence can reach the threshold.


@dataclass
class Episode:
    """A time during which a series was away from its baseline."""

    onset: int
    fired: int
    trained_on: list[Period]
    ended: int | None = None
    state: AlertState = AlertState.FIRING
    limits: dict[str, int] = field(default_factory=dict)


@dataclass
class Cusum:
    """The evidence that has piled up since it was last zero, at `start`."""

    level: float = 0.0
    start: int = 0

    def add(self, minute: int, evidence: float) -> None:
        if not self.level:
            self.start = minute
        self.level = max(0.0, self.level + evidence)


@dataclass
class Detector:
    """All of its state, so that it can be stored and go on after a restart."""

    minute: int  # The first that it has not seen.
    since: int | None = None  # Nothing earlier is learned from. None until it has had traffic.
    refit_at: int = 0
    pinned: bool = False
    baseline: Baseline | None = None
    change: Cusum = field(default_factory=Cusum)
    large_change: Cusum = field(default_factory=Cusum)
    recovery: Cusum = field(default_factory=Cusum)
    episodes: list[Episode] = field(default_factory=list)
    limits: dict[str, int] = field(default_factory=dict)  # Of a tail: see `tails.py`.

    @property
    def firing(self) -> Episode | None:
        return self.episodes[-1] if self.episodes and self.episodes[-1].ended is None else None

    def suspicion(self, settings: DriftSettings) -> Episode | None:
        """The episode that seems to have begun, where the evidence is half-way to firing."""
        leading = max(self.large_change, self.change, key=lambda cusum: cusum.level)
        if self.firing or not self.baseline or leading.level < threshold(settings) / 2:
            return None
        return self._episode(leading, self.baseline)

    def needs(self, until: int) -> int:
        """The earliest minute whose counts `advance` may ask for."""
        if self.since is None or self._next_fit() >= until:
            return self.minute
        return min(self.minute, max(self.since, self._calm_until() - TRAINING))

    def advance(
        self,
        source: Counts | Histograms,
        until: int,
        settings: DriftSettings,
        opposite: Sequence[Episode] = (),
        tolerance: Tolerance = STRICT,
    ) -> None:
        """Evaluate each minute before `until`, once.

        `opposite` are the same rate's episodes in the other direction. They are not learned from
        either, or the repair of a rise would be a fall.
        """
        counts = source if isinstance(source, Counts) else source.counts(self.limits)
        while self.minute < until:
            if self._next_fit() <= self.minute:
                if self.firing:
                    self.accept()
                periods = self._training([*self.episodes, *opposite])
                if not isinstance(source, Counts) and (limits := source.limits(periods)):
                    self.limits, counts = limits, source.counts(limits)
                is_countable = isinstance(source, Counts) or self.limits
                self._refit(learn(counts, periods, settings, tolerance) if is_countable else None)
            ahead = counts.between(self.minute, until)
            if not ahead and not self.firing:
                self.minute = until
            elif self.since is None:
                self.learn_again(int(ahead.minute[0]))
            else:  # A long silence is crossed in one step.
                end = self._next_fit() if self.firing else max(self._next_fit(), ahead.minute[0])
                self._watch(ahead, int(min(end, until)), settings)

    def accept(self, onset: int | None = None) -> None:
        """Take the level since its own onset, or if it has not fired yet this one, as usual."""
        if episode := self.firing:
            self._end(episode, self.minute, AlertState.REBASELINED)
            onset = episode.onset
        if onset is not None:
            self.change, self.large_change = Cusum(), Cusum()
            self.baseline, self.since, self.refit_at = None, onset, self.minute

    def learn_again(self, since: int) -> None:
        self.accept()
        self.change, self.large_change = Cusum(), Cusum()
        self.baseline, self.since, self.refit_at = None, since, since + LEARNING

    def _next_fit(self) -> float:
        if episode := self.firing:
            return episode.fired + LONGEST_EPISODE
        if self.since is None or (self.pinned and self.baseline):
            return float("inf")
        return self.refit_at

    def _calm_until(self) -> int:
        return min(c.start if c.level else self.minute for c in (self.change, self.large_change))

    def _training(self, episodes: list[Episode]) -> list[Period]:
        since, end = self.since or 0, self._calm_until()
        start, periods = max(since, end - TRAINING), list[Period]()
        for episode in sorted((e for e in episodes if e.onset < end), key=lambda e: e.onset):
            if episode.state is AlertState.REBASELINED:
                start, periods = max(start, episode.onset), []
            else:
                periods.append((start, episode.onset))
                start = max(start, episode.ended or end)
        return [(first, last) for first, last in [*periods, (start, end)] if first < last]

    def _refit(self, baseline: Baseline | None) -> None:
        self.baseline = baseline or self.baseline
        every = 60 if self.minute - (self.since or 0) < DAY else 360
        self.refit_at = self.minute - self.minute % every + every  # So that series refit together.

    def _watch(self, counts: Counts, end: int, settings: DriftSettings) -> None:
        """Go on to `end`, or to the minute after it fires or resolves."""
        counts, limit = counts.between(self.minute, end), threshold(settings)
        self.minute = end
        if not (self.baseline and counts):
            return
        minutes, evidence = self.baseline.evidence(counts, limit / _FEWEST_MINUTES)
        episode = self.firing
        for minute, (change, large, none) in zip(minutes.tolist(), evidence.tolist(), strict=True):
            if episode:
                self.recovery.add(minute, none)
                if self.recovery.level >= limit:
                    self._end(episode, minute + 1, AlertState.RESOLVED)
                    return
                continue
            self.change.add(minute, change)
            self.large_change.add(minute, large)
            for cusum in (self.large_change, self.change):
                if cusum.level >= limit:
                    self.minute = minute + 1
                    self.episodes.append(self._episode(cusum, self.baseline))
                    return

    def _episode(self, cusum: Cusum, baseline: Baseline) -> Episode:
        return Episode(cusum.start, self.minute, baseline.periods, limits=self.limits)

    def _end(self, episode: Episode, minute: int, state: AlertState) -> None:
        episode.ended, episode.state, self.minute = minute, state, minute
        self.change, self.large_change, self.recovery = Cusum(), Cusum(), Cusum()
