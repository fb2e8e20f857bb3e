"""The invitations of a revisit that have not reached the app, and why."""

import re
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, func, select

from tidegauge.config import Settings
from tidegauge.outbox import failures
from tidegauge.outbox.queue import Message, outbox
from tidegauge.revisits.revisit import Revisit, items

# A webhook may repeat what it was sent, and only an admin may see a user's link.
_LINK = re.compile(r"[0-9a-f]{32}\.\d+\.[0-9a-f]*")
_UNREACHED = re.compile(r"^\w+(?:Error|Timeout)\b:? ?(.*)")


@dataclass(frozen=True)
class Undelivered:
    waiting: int
    given_up: int
    cause: str
    at: datetime | None  # Of the latest attempt.


def topic_of(message: Message) -> str | None:
    """The revisit of an invitation. Other messages have none."""
    is_invitation = isinstance(message.body, dict) and "invitations" in message.body
    return str(message.body["invitations"][0]["revisit"]) if is_invitation else None


def undelivered(connection: Connection, revisit: Revisit, settings: Settings) -> Undelivered | None:
    """None while nothing has gone wrong, even if some are still on their way."""
    if revisit.respondent != "user":
        return None
    noted = failures.of_topic(connection, revisit.id)
    given_up = sum(each.is_given_up for each in noted)
    receiver, waiting = _waiting(connection, revisit)
    plan = settings.plans.get(revisit.plan)
    if waiting and receiver not in {each.key for each in settings.receivers}:
        cause = "its address was changed in" if plan and plan.webhook else "it was removed from"
        return Undelivered(0, given_up + waiting, f"{cause} the settings", None)
    # While a receiver is down, only the first of its messages are tried.
    held_by = failures.holding_up(connection, receiver) if waiting and not noted else None
    if not (latest := noted[0] if noted else held_by):
        return None
    cause = _UNREACHED.sub(r"it could not be reached (\1)", _LINK.sub("…", latest.cause))
    return Undelivered(waiting, given_up, cause.removesuffix(" ()"), latest.at)


def _waiting(connection: Connection, revisit: Revisit) -> tuple[str, int]:
    """For which receiver, and how many. They were all posted at the draw."""
    drawn = select(items.c.trace_id).where(items.c.revisit == revisit.id)
    query = select(outbox.c.receiver, func.count()).where(
        outbox.c.created_at == revisit.drawn_at, outbox.c.subject.in_(drawn), failures.IS_MESSAGE
    )
    found = connection.execute(query.group_by(outbox.c.receiver)).first()
    return (found[0], found[1]) if found else ("", 0)
