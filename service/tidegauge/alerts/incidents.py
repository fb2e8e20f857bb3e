"""Drift alerts. Series that move together are one incident, named for the layer to blame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from tidegauge.alerts.alert import Alert, Kind
from tidegauge.alerts.blame import blame
from tidegauge.alerts.tails import measured_tail
from tidegauge.alerts.traffic import AppTraffic
from tidegauge.clock import Window
from tidegauge.config.apps import DriftSettings
from tidegauge.drift.detector import Episode
from tidegauge.drift.series import SERIES, Direction, Series
from tidegauge.drift.watch import Watch, window_of
from tidegauge.ledger.rollups import minute_of, moment_of
from tidegauge.ledger.totals import merge
from tidegauge.rates.definitions import rate
from tidegauge.rates.traffic import Cause
from tidegauge.stats.rate import Rate
from tidegauge.vocabulary import AlertState, Layer, Sign
from tidegauge.wording import in_full, moment, rate_title

# A layer that begins to drift this long after an alert fired has a fault of its own.
_SAME_INCIDENT = 30


@dataclass
class _Incident:
    alert: Alert | None
    episodes: dict[Series, Episode] = field(default_factory=dict)

    @property
    def fired(self) -> int:
        if self.alert:
            return minute_of(self.alert.fired_at)
        return min(episode.fired for episode in self.episodes.values())

    @property
    def last_to_end(self) -> Episode | None:
        """None while any is firing."""
        if not self.episodes or any(episode.ended is None for episode in self.episodes.values()):
            return None
        return max(self.episodes.values(), key=lambda episode: episode.ended or 0)

    def takes(self, series: Series, episode: Episode) -> bool:
        last = self.last_to_end
        if last and (last.ended or 0) <= episode.fired:
            return False
        is_own = series in self.episodes or (
            series.layer is Layer.END_TO_END and not series.is_tail
        )
        return is_own or episode.onset <= self.fired + _SAME_INCIDENT


def drift_alerts(
    traffic: AppTraffic, watch: Watch, since: int, firing: Sequence[Alert], settings: DriftSettings
) -> list[Alert]:
    """The firing alerts as they now stand, and those of the episodes that fired after `since`."""
    episodes = [(s, episode) for s in SERIES for episode in watch.detectors[s.name].episodes]
    incidents = [
        _Incident(
            alert, {s: e for s, e in episodes if alert.series.get(s.name) == moment_of(e.fired)}
        )
        for alert in sorted(firing, key=lambda alert: alert.fired_at)
    ]
    for series, episode in sorted(episodes, key=lambda pair: pair[1].fired):
        if episode.fired > since:
            incident = next((i for i in reversed(incidents) if i.takes(series, episode)), None)
            if incident is None:
                incidents.append(incident := _Incident(None))
            incident.episodes[series] = episode
    # An effect can fire a minute before its cause, so the cause need only be well on its way.
    rising = {s: e for s in SERIES if (e := watch.detectors[s.name].suspicion(settings))}
    # An alert without episodes is of a series that only a later release watches.
    return [_described(traffic, each, rising, watch.minute) for each in incidents if each.episodes]


def replayed_alerts(
    traffic: AppTraffic, watch: Watch, told: Sequence[Alert], settings: DriftSettings
) -> list[Alert]:
    """The alerts of a watch that began again. One that was `told` already keeps its id."""
    found, unmatched = [], list(told)
    for alert in drift_alerts(traffic, watch, watch.began, [], settings):
        same_time = [each for each in unmatched if _overlap(each, alert, traffic.now)]
        same_time = [each for each in same_time if each.is_firing or not alert.is_firing]
        old = min(same_time, key=lambda each: each.layer is not alert.layer, default=None)
        if old is None:
            found.append(alert)
            continue
        unmatched.remove(old)
        if old.is_firing:
            found.append(replace(alert, id=old.id, labels=old.labels))
    withdrawn = (each for each in unmatched if each.is_firing)
    return found + [
        replace(e, state=AlertState.RESOLVED, resolved_at=traffic.now) for e in withdrawn
    ]


def _overlap(one: Alert, other: Alert, now: datetime) -> bool:
    return one.onset < (other.resolved_at or now) and other.onset < (one.resolved_at or now)


def _described(
    traffic: AppTraffic, incident: _Incident, rising: Mapping[Series, Episode], minute: int
) -> Alert:
    last = incident.last_to_end
    involved = {s: e for s, e in rising.items() if not last and incident.takes(s, e)}
    involved |= incident.episodes
    end = (last and last.ended) or minute
    first = min(involved.values(), key=lambda episode: episode.onset)
    before = merge(traffic.patterns(window_of(period)) for period in first.trained_on)
    lead = blame(involved, traffic.patterns(window_of((first.onset, end))), before)
    episode = involved.get(lead, first)
    window = window_of((episode.onset, episode.ended or end))
    usual = [window_of(period) for period in episode.trained_on]
    alert = incident.alert or Alert(
        kind=Kind.DRIFT,
        app=traffic.scope.app,
        environment=traffic.scope.environment,
        onset=window.start,
        fired_at=moment_of(incident.fired),
    )
    others = (series.rate for series in SERIES if series in involved and series.rate != lead.rate)
    if lead.is_tail:
        alert = measured_tail(alert, traffic, lead.rate, episode.limits, window, usual)
    else:
        alert = _measured(alert, traffic, lead, window, usual)
    return replace(
        alert,
        state=last.state if last else AlertState.FIRING,
        resolved_at=moment_of(end) if last else None,
        consequences=list(dict.fromkeys(others)),
        series={s.name: moment_of(each.fired) for s, each in incident.episodes.items()},
    )


def _measured(
    alert: Alert, traffic: AppTraffic, lead: Series, window: Window, usual: Sequence[Window]
) -> Alert:
    baseline = rate(lead.rate, merge(map(traffic.patterns, usual)))
    current = rate(lead.rate, traffic.patterns(window))
    segment = traffic.focus("segment", lead.rate, window, usual)
    is_rise = lead.direction is Direction.RISE
    return replace(
        alert,
        summary=f"{rate_title(lead.rate)} {'rose' if is_rise else 'fell'} to {in_full(current)}"
        f" from {in_full(baseline)}, since {moment(window.start)}",
        rate=lead.rate,
        direction=lead.direction,
        layer=lead.layer,
        onset=window.start,
        baseline=baseline,
        current=current,
        excess=None,
        reasons=_reasons(traffic, lead, window, current) if is_rise else [],
        segment=segment,
        version=traffic.focus("version", lead.rate, window, usual),
        changes=traffic.changes(window.start),
        examples=traffic.examples(
            window, lead.rate if is_rise else "answer", segment.name if segment else None
        ),
    )


def _reasons(traffic: AppTraffic, lead: Series, window: Window, current: Rate) -> list[Cause]:
    signs = [Cause(s.layer, s.reason, current.numerator) for s in Sign if s.rate == lead.rate]
    return signs + traffic.reasons(window, lead.layer)
