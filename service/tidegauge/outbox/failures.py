"""Why messages have not arrived, so that a page can say it.

A failure is a row of the outbox that is never due, filed under its message's topic in place of a
receiver. It has the message's subject, so it is erased, and expires, with what it is about.
"""

from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, insert, select

from tidegauge.outbox import queue
from tidegauge.outbox.queue import Message, outbox

_FILED = "failed/"  # No receiver's key begins so.
IS_MESSAGE = ~outbox.c.receiver.startswith(_FILED)
_NEVER = datetime(9000, 1, 1, tzinfo=UTC)


class Failure(NamedTuple):
    cause: str
    at: datetime
    is_given_up: bool


def note(connection: Connection, topic: str, message: Message, failure: Failure) -> None:
    """In place of the message's last failure. One that was erased meanwhile leaves none."""
    clear(connection, topic, message)
    if queue.is_waiting(connection, message):
        body = {"cause": failure.cause, "is_given_up": failure.is_given_up}
        row = message._replace(
            receiver=_FILED + topic, body=body, created_at=failure.at, due_at=_NEVER
        )
        connection.execute(insert(outbox).values(row._asdict()))


def clear(connection: Connection, topic: str, message: Message) -> None:
    connection.execute(delete(outbox).filter_by(receiver=_FILED + topic, subject=message.subject))


def of_topic(connection: Connection, topic: str) -> list[Failure]:
    """The latest first."""
    return _load(connection, outbox.c.receiver == _FILED + topic)


def holding_up(connection: Connection, receiver: str) -> Failure | None:
    """The latest failure among the messages that still wait for this receiver, on any topic."""
    waiting = outbox.alias()
    ids = select(waiting.c.id).where(waiting.c.receiver == receiver)
    is_of_one = ~IS_MESSAGE & outbox.c.id.in_(ids)
    return next(iter(_load(connection, is_of_one, 1)), None)


def _load(
    connection: Connection, where: ColumnElement[bool], limit: int | None = None
) -> list[Failure]:
    query = select(outbox.c.body, outbox.c.created_at).where(where)
    rows = connection.execute(query.order_by(outbox.c.created_at.desc()).limit(limit))
    return [Failure(body["cause"], at, body["is_given_up"]) for body, at in rows]
