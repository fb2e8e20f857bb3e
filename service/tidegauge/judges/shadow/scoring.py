"""Working through a judge's queue. A trace is claimed before it is sent, so it is judged once."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import NamedTuple

import structlog
from sqlalchemy import Connection, select, update

from tidegauge.clock import DAY, MINUTE, SECOND, Clock
from tidegauge.config import Settings
from tidegauge.config.section import secret
from tidegauge.ingest.rebuild import rebuild
from tidegauge.judges.judge import Judgement, Observed, Scorer
from tidegauge.judges.llm import REJECTED, ModelDownError, ModelTimeoutError, in_parallel
from tidegauge.judges.replies import Unscored
from tidegauge.judges.shadow import judgements as queue
from tidegauge.judges.shadow import outages
from tidegauge.judges.shadow.judgements import IS_PENDING, judgements
from tidegauge.judges.shadow.versions import Version
from tidegauge.ledger import search
from tidegauge.ledger.entry import Entry
from tidegauge.store.database import Database
from tidegauge.traces.content import Content
from tidegauge.traces.masking import Masker
from tidegauge.traces.trace import Trace

log = structlog.get_logger(__name__)

_AT_ONCE = 200
_TIMEOUTS = 2
_LATE_SPANS = 15 * MINUTE  # How long spans that seem incomplete are given to become whole.
_GIVE_UP = 2 * DAY
_LONGEST_RUN = 3 * MINUTE  # A job that is ten minutes overdue pages, and a slow model must not.


class _Task(NamedTuple):
    trace_id: str
    queued_at: datetime
    due_at: datetime
    timeouts: int


@dataclass
class Scoring:
    database: Database
    settings: Settings
    clock: Clock
    version: Version
    scorer: Scorer
    _failures: int = 0  # In a row.
    _is_spent: bool = False
    _started: datetime = field(init=False)

    def run(self) -> None:
        """Until all that was due is done, the budget or the time is spent, or the model is down."""
        self._started = self.clock()
        concurrency = self.settings.judges[self.version.judge].concurrency
        c = judgements.c
        due = select(c.trace_id, c.queued_at, c.due_at, c.timeouts).filter_by(**self.version.key)
        due = due.where(IS_PENDING, c.due_at <= self._started).order_by(c.due_at).limit(_AT_ONCE)
        while self._may_go_on():
            with self.database.read() as connection:
                tasks = [_Task(*row) for row in connection.execute(due)]
            if not tasks:
                return
            list(in_parallel(self._work, tasks, concurrency))

    def _may_go_on(self) -> bool:
        has_time = self.clock() < self._started + _LONGEST_RUN
        return has_time and self._failures < 3 and not self._is_spent

    def _work(self, task: _Task) -> None:
        if not self._may_go_on():
            return
        now = self.clock()
        with self.database.read() as connection:
            found = search.find_all(connection, [task.trace_id])
            trace = rebuild(connection, found, self.settings).get(task.trace_id)
        content = Content.of(trace) if trace else Content(None, None)
        if trace and _may_grow(found[0], trace) and now < task.queued_at + _LATE_SPANS:
            self._postpone(task)
        elif not (trace and content.output) or now > task.queued_at + _GIVE_UP:
            cause = Unscored.UNAVAILABLE if content.output else Unscored.NO_CONTENT
            self._finish(task, Judgement(unscored=cause), content)
        elif self.database.transact(partial(self._claim, task=task, now=now)):
            try:
                observed = Observed(trace, found[0].pattern, found[0].cost)
                judgement = self.scorer.judge(content, observed)
            except (ModelDownError, ModelTimeoutError) as error:
                self._failed(task, content, error, now)
            else:
                self._answered(task, judgement, content)

    def _claim(self, connection: Connection, task: _Task, now: datetime) -> bool:
        """If this replica dies, the claim runs out, and another takes the trace up."""
        settings, calls = self.settings.judges[self.version.judge], self.scorer.calls_each
        if not queue.spend(connection, self.version.judge, calls, settings.daily_calls, now):
            self._is_spent = True
            return False
        held = update(judgements).filter_by(trace_id=task.trace_id, due_at=task.due_at)
        until = now + settings.timeout * max(calls, 1) + MINUTE / 2
        if connection.execute(held.filter_by(**self.version.key).values(due_at=until)).rowcount:
            return True
        self._refund(connection, now)
        return False

    def _answered(self, task: _Task, found: Judgement, content: Content) -> None:
        self._failures = 0
        self._finish(task, found, content)
        if found.calls and all(call.stop == REJECTED for call in found.calls):
            self._note(found.calls[-1].fault, content, is_down=False)

    def _note(self, cause: str, content: Content, *, is_down: bool) -> None:
        variable = self.settings.judges[self.version.judge].api_key_env
        private = [content.input, content.output, content.evidence, variable and secret(variable)]
        unquoted = outages.without_quotes(cause, (str(each) for each in private if each))
        shown, now = Masker(self.settings.mask).value(unquoted), self.clock()
        self.database.transact(
            lambda db: outages.note(db, self.version, shown, now, is_down=is_down)
        )

    def _failed(self, task: _Task, content: Content, error: Exception, began: datetime) -> None:
        log.warning("a judge's call failed", judge=self.version.judge, cause=str(error))
        self._failures += 1
        self._note(str(error), content, is_down=isinstance(error, ModelDownError))
        if isinstance(error, ModelDownError):
            self.database.transact(partial(self._refund, day=began))
            self._postpone(task)
        elif task.timeouts + 1 < _TIMEOUTS:
            self._postpone(task._replace(timeouts=task.timeouts + 1))
        else:
            self._finish(task, Judgement(unscored=Unscored.TIMED_OUT), content)

    def _refund(self, connection: Connection, day: datetime) -> None:
        queue.spend(connection, self.version.judge, -self.scorer.calls_each, 0, day)

    def _postpone(self, task: _Task) -> None:
        """To the back of the queue, and to the next run."""
        later = {"due_at": self.clock() + SECOND / 10, "timeouts": task.timeouts}
        self.database.transact(lambda db: queue.amend(db, self.version, task.trace_id, **later))

    def _finish(self, task: _Task, found: Judgement, content: Content) -> None:
        def finish(connection: Connection) -> None:
            queue.finish(connection, self.version, task.trace_id, found, content.digest)
            if any(call.stop != REJECTED for call in found.calls):
                outages.end(connection, self.version)

        self.database.transact(finish)


def _may_grow(entry: Entry, trace: Trace) -> bool:
    return bool(
        entry.spans and (trace.partial or entry.due_at or not (trace.output or trace.error))
    )
