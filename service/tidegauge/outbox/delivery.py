"""Sending what is due, and the one place that decides what is tried again and what is given up."""

import threading
import time
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from functools import partial

import structlog
from prometheus_client import Counter
from sqlalchemy import Connection

from tidegauge.clock import HOUR, SECOND, Clock
from tidegauge.errors import UnavailableError
from tidegauge.outbox import failures, queue
from tidegauge.outbox.failures import Failure
from tidegauge.outbox.queue import Message
from tidegauge.outbox.sending import DEADLINE_SECONDS, DeliveryError, Destination, send
from tidegauge.store.database import Database

log = structlog.get_logger(__name__)

_BUSY = (408, 425, 429)
_MAY_BE_MENDED = (401, 403, 404, 405, 407, 409)  # As by a new key, or the end of a deployment.
_HELD = 2 * DEADLINE_SECONDS * SECOND
_ROUNDS = 30

# What a message's failures are filed under. With none, they are only logged.
TopicOf = Callable[[Message], str | None]


def patience(status: int | None, *, holds_up_another: bool) -> timedelta | None:
    """How long a message may keep getting this answer before it is given up. None is for ever."""
    if status is None or status >= 500 or status in _BUSY:
        return None
    if status < 400 or status in _MAY_BE_MENDED:
        return 5 * SECOND if holds_up_another else HOUR
    return timedelta()


class Delivery:
    """A receiver with messages due has a thread, which nothing waits for, not even a shutdown."""

    def __init__(
        self,
        database: Database,
        to: Iterable[Destination],
        clock: Clock,
        given_up: Counter,
        topic_of: TopicOf,
    ) -> None:
        self._database, self._clock = database, clock
        self._couriers = {
            each.key: _Courier(database, each, clock, given_up.labels(each.key), topic_of)
            for each in to
        }
        self._threads: dict[str, threading.Thread] = {}

    def run(self) -> None:
        """While some receivers take their time, look each second for what is due to the others."""
        for _ in range(_ROUNDS):
            self._start_idle()
            next_round = time.monotonic() + 1
            for thread in self._threads.values():
                thread.join(next_round - time.monotonic())
            if not self._busy():
                return

    def _busy(self) -> set[str]:
        return {key for key, thread in self._threads.items() if thread.is_alive()}

    def _start_idle(self) -> None:
        idle = self._couriers.keys() - self._busy()
        with self._database.read() as connection:
            awaited = queue.receivers_due(connection, self._clock())
        for key in idle & awaited:
            self._threads[key] = threading.Thread(target=self._couriers[key].run, daemon=True)
            self._threads[key].start()


class _Courier:
    """Takes one receiver's messages to it, one at a time."""

    def __init__(
        self,
        database: Database,
        to: Destination,
        clock: Clock,
        given_up: Counter,
        topic_of: TopicOf,
    ) -> None:
        self._database, self._to, self._clock, self._given_up = database, to, clock, given_up
        self._topic_of = topic_of
        # Not the message's age: one that waited out a long outage still gets its full patience.
        self._refused_since: dict[str, datetime] = {}

    def run(self) -> None:
        try:
            with self._database.read() as connection:
                messages = queue.due(connection, self._to.key, self._clock())
            for message in messages:
                if not self._attempt(message):
                    return
        except UnavailableError as error:
            log.warning("delivery waits for the database", cause=str(error))
        except Exception:
            log.exception("delivery broke", receiver=self._to.key)

    def _attempt(self, message: Message) -> bool:
        """Returns whether to go on to the next."""
        until = self._clock() + _HELD
        if not self._database.transact(partial(queue.claim, message=message, until=until)):
            return False
        try:
            send(self._to, message.id, message.body, self._clock())
        except DeliveryError as error:
            self._failed(message, error)
            return error.status is not None and error.status not in _BUSY
        self._remove(message)
        return True

    def _failed(self, message: Message, error: DeliveryError) -> None:
        now = self._clock()
        about = {"receiver": message.receiver, "subject": message.subject, "cause": str(error)}
        with self._database.read() as connection:
            latest = queue.latest(connection, message.receiver, message.subject)
        allowed = patience(error.status, holds_up_another=latest > message.number)
        if allowed is None:
            self._refused_since.pop(message.id, None)
        elif now - self._refused_since.setdefault(message.id, now) >= allowed:
            log.error("delivery given up", **about)
            self._given_up.inc()
            self._remove(message, Failure(str(error), now, is_given_up=True))
            return
        log.warning("delivery failed", **about)
        asked = (error.retry_after or 0) * SECOND if allowed is None else timedelta()

        def postpone(connection: Connection) -> None:
            self._file(connection, message, Failure(str(error), now, is_given_up=False))
            queue.postpone(connection, message, now, asked)

        self._database.transact(postpone)

    def _remove(self, message: Message, failure: Failure | None = None) -> None:
        def remove(connection: Connection) -> None:
            self._file(connection, message, failure)
            queue.remove(connection, message)

        self._database.transact(remove)
        self._refused_since.pop(message.id, None)

    def _file(self, connection: Connection, message: Message, failure: Failure | None) -> None:
        if (topic := self._topic_of(message)) and failure:
            failures.note(connection, topic, message, failure)
        elif topic:
            failures.clear(connection, topic, message)
