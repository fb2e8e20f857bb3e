"""A message is a row, written with the change that it tells of and kept until it is settled."""

import secrets
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Integer,
    Table,
    Text,
    delete,
    func,
    insert,
    select,
    update,
)

from tidegauge.clock import MINUTE, SECOND
from tidegauge.store.schema import Instant, Json, Key, metadata

_AT_ONCE = 200

outbox = Table(
    "outbox",
    metadata,
    Column("receiver", Key, primary_key=True),
    Column("subject", Key, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False),
    Column("body", Json, nullable=False),
    Column("created_at", Instant, nullable=False),
    Column("due_at", Instant, nullable=False),
    Column("attempts", Integer, nullable=False),
)


class Message(NamedTuple):
    """Messages on one subject reach a receiver in order. `id` is the same in every attempt."""

    receiver: str
    subject: str
    number: int
    id: str
    body: Any
    created_at: datetime
    due_at: datetime
    attempts: int = 0


def post(connection: Connection, receiver: str, subject: str, body: object, now: datetime) -> None:
    number = latest(connection, receiver, subject) + 1
    message = Message(receiver, subject, number, secrets.token_hex(16), body, now, now)
    connection.execute(insert(outbox).values(message._asdict()))


def latest(connection: Connection, receiver: str, subject: str) -> int:
    """The number of the last message that is waiting on this subject; 0 if none is."""
    query = select(func.max(outbox.c.number)).filter_by(receiver=receiver, subject=subject)
    return connection.scalar(query) or 0


def due(connection: Connection, receiver: str, now: datetime) -> list[Message]:
    query = select(outbox).where(outbox.c.receiver == receiver, _is_due(now))
    query = query.order_by(outbox.c.due_at).limit(_AT_ONCE)
    return [Message(*row) for row in connection.execute(query)]


def receivers_due(connection: Connection, now: datetime) -> set[str]:
    return set(connection.scalars(select(outbox.c.receiver).where(_is_due(now)).distinct()))


def _is_due(now: datetime) -> ColumnElement[bool]:
    """The first message of each subject is, if its time has come."""
    c, earlier = outbox.c, outbox.alias()
    is_behind = select(earlier.c.id).where(
        earlier.c.receiver == c.receiver,
        earlier.c.subject == c.subject,
        earlier.c.number < c.number,
    )
    return (c.due_at <= now) & ~is_behind.exists()


def claim(connection: Connection, message: Message, until: datetime) -> bool:
    """Of several replicas that try, one succeeds. If it dies, the message is due again."""
    unclaimed = update(outbox).filter_by(**_identity(message), due_at=message.due_at)
    return connection.execute(unclaimed.values(due_at=until)).rowcount == 1


def is_waiting(connection: Connection, message: Message) -> bool:
    """If so, it stays until the transaction ends."""
    query = select(outbox.c.id).filter_by(**_identity(message)).with_for_update()
    return connection.scalar(query) is not None


def remove(connection: Connection, message: Message) -> None:
    connection.execute(delete(outbox).filter_by(**_identity(message)))


def postpone(connection: Connection, message: Message, now: datetime, asked: timedelta) -> None:
    """`asked` is how long the receiver wants to be left alone."""
    backoff = min(2 * SECOND * 2 ** min(message.attempts, 10), MINUTE / 2)
    wait = max(backoff, min(asked, 2 * MINUTE))
    later = {"attempts": message.attempts + 1, "due_at": now + wait}
    connection.execute(update(outbox).filter_by(**_identity(message)).values(later))


def backlog(connection: Connection, receivers: list[str]) -> tuple[int, datetime | None]:
    """How many messages wait for these receivers, and since when."""
    query = select(func.count(), func.min(outbox.c.created_at))
    waiting, since = connection.execute(query.where(outbox.c.receiver.in_(receivers))).one()
    return waiting, since


def _identity(message: Message) -> dict[str, str]:
    return {"receiver": message.receiver, "subject": message.subject, "id": message.id}
