"""Signed links, each of which lets one user answer about their own request until the deadline."""

import hmac
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from tidegauge.config import Settings
from tidegauge.errors import InputError, NotFoundError
from tidegauge.ledger.rows import entries
from tidegauge.revisits.revisit import Item, Revisit, find, items, items_of, revisits
from tidegauge.wording import moment


@dataclass(frozen=True)
class Invitation:
    revisit: str
    trace_id: str
    user: str | None
    question: str
    link: str
    expires_at: datetime


class GoneError(NotFoundError):
    def __init__(self) -> None:
        super().__init__("this link has expired: the request that it asks about has been deleted")


def invitations(connection: Connection, revisit: Revisit, settings: Settings) -> list[Invitation]:
    if revisit.respondent != "user":
        return []
    query = (
        select(items.c.trace_id, entries.c.user, items.c.number)
        .join(entries, entries.c.id == items.c.trace_id)
        .where(items.c.revisit == revisit.id)
        .order_by(items.c.number)
    )
    secret = _secret(connection, revisit.id)
    return [
        Invitation(
            revisit.id,
            trace_id,
            user or None,
            revisit.question,
            settings.link(f"/respond/{_token(secret, revisit.id, number)}"),
            revisit.deadline,
        )
        for trace_id, user, number in connection.execute(query)
    ]


def invited(connection: Connection, token: str) -> tuple[Revisit, Item]:
    """What a link is for. Whether it has expired is for the revisit's deadline to say."""
    revisit_id, _, rest = token.partition(".")
    number, secret = rest.partition(".")[0], _secret(connection, revisit_id)
    if secret and hmac.compare_digest(_token(secret, revisit_id, number).encode(), token.encode()):
        return find(connection, revisit_id), items_of(connection, revisit_id)[int(number) - 1]
    raise NotFoundError("this link is not valid; check that all of it was copied", "invalid_link")


def refuse_if_dead(
    revisit: Revisit, item: Item, now: datetime, late: type[InputError] = NotFoundError
) -> None:
    if item.is_erased:
        raise GoneError
    if now > revisit.deadline:
        raise late(f"this link has expired: answers were taken until {moment(revisit.deadline)}")


def _secret(connection: Connection, revisit_id: str) -> str:
    return connection.scalar(select(revisits.c.secret).where(revisits.c.id == revisit_id)) or ""


def _token(secret: str, revisit_id: str, number: object) -> str:
    named = f"{revisit_id}.{number}"
    return f"{named}.{hmac.digest(secret.encode(), named.encode(), 'sha256')[:16].hex()}"
