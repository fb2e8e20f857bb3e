"""The traffic around an alert: what its rate is, why, where, and what else changed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection

from tidegauge.alerts.alert import EXAMPLES, Change, Focus
from tidegauge.clock import HOUR, MINUTE, Window
from tidegauge.ledger import search
from tidegauge.ledger.entry import Entry
from tidegauge.ledger.measures import FAILURES, PATTERNS, TRAITS, About, K, Measure
from tidegauge.ledger.totals import Patterns, Scope, Totals, merge, totals, totals_by, widen
from tidegauge.rates.definitions import RATES, rate, split, total
from tidegauge.rates.traffic import Cause, causes, requests_by
from tidegauge.vocabulary import Layer

_REASONS = 3
_CONCENTRATED = 0.6  # Of the excess events.
_NEW_SHARE, _GROWN_SHARE = 0.03, 0.3


@dataclass(frozen=True)
class AppTraffic:
    connection: Connection
    scope: Scope
    now: datetime

    def patterns(self, window: Window) -> Patterns:
        return self.totals(window, PATTERNS)

    def totals(self, window: Window, measure: Measure[K]) -> Totals[K]:
        return totals(self.connection, self.scope, widen(window, self.now), measure)

    def requests(self, window: Window) -> float:
        """Weighted, so that it does not change with the sample rate."""
        return total(self.patterns(window).values()).w

    def reasons(self, window: Window, layer: Layer) -> list[Cause]:
        found = causes(self.totals(window, FAILURES))
        return [each for each in found if layer in (each.layer, Layer.END_TO_END)][:_REASONS]

    def examples(
        self, window: Window, rate_name: str | None, segment: str | None, **more: float
    ) -> list[str]:
        """The latest requests in the rate's numerator; with no rate, any."""
        given = asdict(self.scope) | asdict(window) | {"suite": "", "segment": segment}
        wanted = search.TraceFilter.model_validate(
            given | more | dict(RATES[rate_name].filter if rate_name else {})
        )
        return [each.id for each in search.page(self.connection, wanted, self.now, EXAMPLES)[0]]

    def latest(self, requests: int) -> list[Entry]:
        wanted = search.TraceFilter(**asdict(self.scope), suite="")
        return search.page(self.connection, wanted, self.now, requests)[0]

    def focus(
        self, by: Literal["segment", "version"], name: str, window: Window, usual: Sequence[Window]
    ) -> Focus | None:
        """Where the events beyond the usual are, if one part has most and is not all there is."""
        now, before = self._by(by, [window]), self._by(by, usual)
        overall = rate(name, merge(before.values())).value or 0.0
        excess, trials = {}, {}
        for part, patterns in now.items():
            events, *others = split(name, patterns)
            own = rate(name, before.get(part, {})).value
            trials[part] = total([events, *others]).w
            excess[part] = events.w - trials[part] * (overall if own is None else own)
        whole = sum(excess.values())
        part = max(excess, key=lambda each: excess[each] * whole, default="")
        if not (part and whole):
            return None
        share = min(excess[part] / whole, 1.0)
        if share < max(_CONCENTRATED, trials[part] / sum(trials.values()) + 0.1):
            return None
        return Focus(part, share, rate(name, now[part]))

    def changes(self, onset: datetime) -> list[Change]:
        """What became common between the three hours before the onset and the hour after it."""
        before = Window(onset - 3 * HOUR, onset - 10 * MINUTE)
        after = Window(onset, onset + HOUR)
        old, new = self._traits(before), self._traits(after)
        return [change for what in old for change in _grown(what, old[what], new[what])]

    def _traits(self, window: Window) -> dict[str, dict[str, int]]:
        traits = self.totals(window, TRAITS)
        versions = self._by("version", [window]).items()
        return {
            "version": {name: total(each.values()).n for name, each in versions if name},
            **{a.value: requests_by(a, traits) for a in (About.MODEL, About.TOOLS, About.PROMPT)},
        }

    def _by(self, by: Any, windows: Sequence[Window]) -> dict[str, Patterns]:
        found: dict[str, Patterns] = {}
        for window in (widen(each, self.now) for each in windows):
            parts = totals_by(self.connection, self.scope, window, PATTERNS, by)
            for (part,), patterns in parts.items():
                found[part] = merge([found.get(part, {}), patterns])
        return found


def _grown(what: str, before: Mapping[str, int], after: Mapping[str, int]) -> Iterator[Change]:
    for value, requests in sorted(after.items()) if before else ():
        was = before.get(value, 0) / sum(before.values())
        if requests / sum(after.values()) - was >= (_GROWN_SHARE if was else _NEW_SHARE):
            others = (each for each in before if each != value)
            yield Change(what, max(others, key=before.__getitem__, default=None), value)
