"""The cases that each suite has now."""

from collections.abc import Mapping, Sequence
from datetime import date

from sqlalchemy import Column, Connection, Table, delete, func, select

from tidegauge.errors import InputError
from tidegauge.store.bulk import chunks, upsert_rows
from tidegauge.store.gathered import Gathered
from tidegauge.store.schema import Json, Key, metadata
from tidegauge.store.stamps import Subject, Topic, renew
from tidegauge.suites.case import CASE_LIMIT, Case

suite_cases = Table(
    "suite_cases",
    metadata,
    Column("app", Key, primary_key=True),
    Column("suite", Key, primary_key=True),
    Column("case", Key, primary_key=True),
    Column("digest", Key, nullable=False),
    Column("given", Json, nullable=False),
    Column("from_trace", Key, index=True),
    Column("user", Key),  # That trace's, so that erasing them finds it after the trace has expired.
)


def cases_of(connection: Connection, app: str, suite: str) -> list[Case]:
    c = suite_cases.c
    query = select(c.given).filter_by(app=app, suite=suite).order_by(c.case)
    return [
        Case(**given | {"as_of": given.get("as_of") and date.fromisoformat(given["as_of"])})
        for given in connection.scalars(query)
    ]


def digests_of(connection: Connection, app: str, suite: str) -> dict[str, str]:
    query = select(suite_cases.c.case, suite_cases.c.digest).filter_by(app=app, suite=suite)
    return dict(Gathered(query).rows(connection))


def suites_of(connection: Connection, app: str) -> list[str]:
    return sorted(connection.scalars(select(suite_cases.c.suite).filter_by(app=app).distinct()))


def all_suites(connection: Connection) -> list[tuple[str, str]]:
    """Each as its app and its name."""
    query = select(suite_cases.c.app, suite_cases.c.suite).distinct()
    return sorted((app, suite) for app, suite in connection.execute(query))


def put_cases(
    connection: Connection, app: str, suite: str, cases: Sequence[Case], users: Mapping[str, str]
) -> None:
    """`users` are those of the traces that the cases were made from."""
    rows = [
        (app, suite, c.case, c.digest, c.plain(), c.from_trace, users.get(c.from_trace or ""))
        for c in cases
    ]
    renew(connection, [Subject(Topic.SUITE, app, suite)])
    upsert_rows(connection, suite_cases, rows)
    size = select(func.count()).select_from(suite_cases).filter_by(app=app, suite=suite)
    if connection.execute(size).scalar_one() > CASE_LIMIT:
        raise InputError(f"a suite holds at most {CASE_LIMIT:,} cases", "too_many_cases")


def remove_cases(connection: Connection, app: str, suite: str, names: Sequence[str] | None) -> int:
    """Those named, or with None all of them. Runs that met them keep their results."""
    renew(connection, [Subject(Topic.SUITE, app, suite)])
    all_of = delete(suite_cases).filter_by(app=app, suite=suite)
    if names is None:
        return connection.execute(all_of).rowcount
    named = (all_of.where(suite_cases.c.case.in_(some)) for some in chunks(names))
    return sum(connection.execute(each).rowcount for each in named)
