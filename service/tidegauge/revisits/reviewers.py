"""Reviewers' names. Within a revisit, a name belongs to the first browser that takes it."""

import unicodedata
from datetime import datetime

from sqlalchemy import Column, Connection, Table, Text, select

from tidegauge.errors import ConflictError
from tidegauge.store.bulk import upsert_rows
from tidegauge.store.schema import Instant, Key, metadata

reviewers = Table(
    "reviewers",
    metadata,
    Column("revisit", Key, primary_key=True),
    Column("person", Key, primary_key=True),
    Column("name", Text, nullable=False),
    Column("browser", Key, nullable=False),  # The digest of its cookie.
    Column("at", Instant, nullable=False),
)


class NameTakenError(ConflictError):
    def __init__(self, name: str) -> None:
        super().__init__(f"the name “{name}” is in use in another browser", "name_taken")


def person(name: str) -> str:
    """The same for names that differ only in case, width or spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def browsers(connection: Connection, revisit_id: str) -> dict[str, str]:
    """By person."""
    query = select(reviewers.c.person, reviewers.c.browser).filter_by(revisit=revisit_id)
    return {row.person: row.browser for row in connection.execute(query)}


def name_of(connection: Connection, revisit_id: str, browser: str | None) -> str:
    """The name that a browser used last, or an empty one."""
    query = select(reviewers.c.name).filter_by(revisit=revisit_id, browser=browser)
    return connection.scalar(query.order_by(reviewers.c.at.desc()).limit(1)) or ""


def take(
    connection: Connection, revisit_id: str, name: str, browser: str | None, now: datetime
) -> None:
    """Call it with the revisit's items locked. What is no browser may use a name, but owns none."""
    if browsers(connection, revisit_id).get(person(name), browser) != browser:
        raise NameTakenError(name)
    if browser:
        upsert_rows(connection, reviewers, [(revisit_id, person(name), name, browser, now)])
