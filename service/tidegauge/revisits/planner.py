"""Drawing a plan's revisits: on demand, or once for each time on its schedule."""

import hashlib
import secrets
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import datetime, time

import structlog
from sqlalchemy import Column, Connection, Table, insert, select, update

from tidegauge.clock import Clock, Window
from tidegauge.config import Settings
from tidegauge.config.plans import PlanSettings
from tidegauge.errors import InputError, NotFoundError
from tidegauge.ledger.totals import Scope
from tidegauge.outbox import queue
from tidegauge.revisits.drawing import Auxiliary, draw, scope_of
from tidegauge.revisits.invitations import invitations
from tidegauge.revisits.revisit import Item, Revisit, search, store
from tidegauge.store.database import Database
from tidegauge.store.schema import Instant, Key, metadata

log = structlog.get_logger(__name__)

# A judge's sample of a window, by trace. Revisits take it as plain data.
Bands = Callable[[Connection, str, Scope, Window], Mapping[str, Auxiliary]]

schedules = Table(
    "schedules",
    metadata,
    Column("plan", Key, primary_key=True),
    Column("done_until", Instant, nullable=False),
)


@dataclass(frozen=True)
class Planner:
    database: Database
    settings: Settings
    clock: Clock
    bands: Bands

    def draw_now(
        self,
        name: str,
        start: datetime | None = None,
        end: datetime | None = None,
        *,
        once: str = "",
    ) -> Revisit:
        """Calls with the same `once` share one revisit: it decides the id, which is unique."""
        if name not in self.settings.plans:
            known = ", ".join(self.settings.plans) or "none"
            raise NotFoundError(
                f"the settings have no plan {name!r}; they have: {known}", "plan_not_found"
            )
        plan = self.settings.plans[name]
        window = Window.of(start, end, plan.window, self.clock())
        revisit, items = self._draw(name, plan, window)
        if once:
            named = hashlib.blake2b(f"{name}:{once}".encode(), digest_size=16).hexdigest()
            revisit = replace(revisit, id=named)
            items = [item._replace(revisit=named) for item in items]

        def write(connection: Connection) -> Revisit:
            if earlier := search(connection, id=revisit.id):
                return earlier[0]
            self._store(connection, revisit, items)
            return revisit

        return self.database.transact(write)

    def draw_due(self) -> None:
        """Of several times that were missed, only the latest is drawn, over its own window."""
        now = self.clock()
        with self.database.read() as connection:
            done = {row.plan: row.done_until for row in connection.execute(select(schedules))}
        for name, plan in self.settings.plans.items():
            due = plan.last_due(now)
            if due and (name not in done or due > done[name]):
                self._draw_scheduled(name, plan, due, done.get(name))

    def _draw_scheduled(
        self, name: str, plan: PlanSettings, due: datetime, done: datetime | None
    ) -> None:
        today = datetime.combine(self.clock().astimezone(plan.timezone), time(), plan.timezone)
        drawn = None
        if done or due >= today:  # A new plan catches up on today's time, and on no earlier one.
            try:
                drawn = self._draw(name, plan, Window(due - plan.window, due))
            except InputError as error:
                log.warning("nothing was drawn", plan=name, cause=str(error))

        def write(connection: Connection) -> None:
            mark = select(schedules.c.done_until).filter_by(plan=name).with_for_update()
            if connection.scalar(mark) != done:  # Another replica was quicker.
                return
            statement = update(schedules).filter_by(plan=name) if done else insert(schedules)
            connection.execute(statement.values(plan=name, done_until=due))
            if drawn:
                self._store(connection, *drawn)

        self.database.transact(write)

    def _draw(self, name: str, plan: PlanSettings, window: Window) -> tuple[Revisit, list[Item]]:
        with self.database.read() as connection:
            scope = scope_of(connection, plan)
            bands = self.bands(connection, plan.judges[0], scope, window) if plan.judges else None
            seed = secrets.randbits(48)  # Small enough for any JSON reader.
            return draw(connection, name, plan, window, bands, seed, self.clock())

    def _store(self, connection: Connection, revisit: Revisit, items: list[Item]) -> None:
        store(connection, revisit, items, secrets.token_hex(32))
        if webhook := self.settings.plans[revisit.plan].webhook:
            for each in invitations(connection, revisit, self.settings):
                body = {"invitations": [asdict(each)]}
                queue.post(connection, webhook.key, each.trace_id, body, revisit.drawn_at)
        log.info("drew a revisit", plan=revisit.plan, id=revisit.id, items=len(items))
