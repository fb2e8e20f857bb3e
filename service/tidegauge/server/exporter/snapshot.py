"""One scrape's view of the database, and the sections of earlier scrapes that still hold."""

from collections.abc import Callable, Hashable, Sequence
from datetime import datetime

from sqlalchemy import Connection

from tidegauge.clock import HOUR, Window, ceil, parse_duration
from tidegauge.ledger import catalog
from tidegauge.ledger.totals import Scope
from tidegauge.server.exporter.gauges import Gauges, Section
from tidegauge.store.memo import Memo
from tidegauge.store.stamps import Subject, Topic, all_stamps

_WINDOWS = {name: parse_duration(name) for name in ("5m", "1h", "24h")}
_sections = Memo[Section](12 * 2**20, lambda section: section.size)


class Snapshot:
    def __init__(self, connection: Connection, now: datetime) -> None:
        self.connection, self.now = connection, now
        self.windows = {name: Window.trailing(length, now) for name, length in _WINDOWS.items()}
        self.streams, self.stamps = catalog.streams(connection), all_stamps(connection)
        self.sections: list[Section] = []
        self._spans = {key: catalog.live_span(own) for key, own in self.streams.items()}

    def occupied(self, scope: Scope, window: Window) -> Window | None:
        return catalog.occupied(window, self._spans[scope.app, scope.environment])

    def to_read(self, scope: Scope, window: Window) -> Window:
        """A window with the same totals and fewer rows: an hour's, in place of its minutes'."""
        span = self._spans[scope.app, scope.environment]
        is_last = span is not None and span.end <= window.end
        return Window(window.start, ceil(window.end, HOUR)) if is_last else window

    def traffic_basis(self, scope: Scope, windows: Sequence[Window]) -> list[object]:
        """While it stays the same, so do the app's totals, even as the windows move."""
        stamp = self.stamps.get(Subject(Topic.TRAFFIC, scope.app, scope.environment))
        return [(part, stamp) if (part := self.occupied(scope, w)) else None for w in windows]

    def add(
        self, scope: Scope, key: Hashable, basis: object, write: Callable[[Gauges], None]
    ) -> None:
        """What `write` gives, or what it gave when `basis` was last the same."""

        def written() -> Section:
            write(gauges := Gauges(scope))
            return gauges.section()

        self.sections.append(_sections.get(self.connection, (scope, key), basis, written))
