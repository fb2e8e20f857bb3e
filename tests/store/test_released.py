"""What each released schema stored opens, whole, in this one."""

import gzip
import json

import pytest
from alembic import command
from sqlalchemy import MetaData, func, select

from tests.support.release import KEY, RELEASED, settings
from tests.support.samples import QUESTION
from tidegauge.ingest.reassessing import reassess
from tidegauge.ledger.latest import latest
from tidegauge.ledger.text_index import is_declared
from tidegauge.store.database import Database
from tidegauge.store.migrations import alembic_config, open_database


def sizes(database):
    with database.read() as connection:
        (schema := MetaData()).reflect(connection, only=is_declared)
        count = select(func.count())
        rows = {name: connection.scalar(count.select_from(t)) for name, t in schema.tables.items()}
        if latest.name in rows:  # Each of its tallies was once a row of the rollups.
            rows["rollups"] += sum(map(len, connection.scalars(select(latest.c.tallies))))
        return rows


def copy_as_released(source, url, revision):
    target = Database(url)
    with source.read() as reading, target.write() as writing:
        command.upgrade(alembic_config(writing), revision)
        (schema := MetaData()).reflect(writing, only=lambda name, _: name != "alembic_version")
        for table in schema.sorted_tables:
            if rows := reading.execute(select(table)).mappings().all():
                writing.execute(table.insert(), rows)
    target.close()


def cut_to(now, then):
    """A reply without the fields that were added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: cut_to(now[key], then[key]) for key in then.keys() & now.keys()}
    if isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        return [cut_to(*pair) for pair in zip(now, then, strict=True)]
    return then if isinstance(then, float) and now == pytest.approx(then) else now


@pytest.mark.parametrize("revision", sorted(each.stem for each in RELEASED.glob("*.json")))
@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_a_released_database_opens_whole(request, start, clock, model, tmp_path, kind, revision):
    file = tmp_path / "released.db"
    file.write_bytes(gzip.decompress((RELEASED / f"{revision}.db.gz").read_bytes()))
    released = Database(url := f"sqlite:///{file}")
    before = sizes(released)
    if kind == "postgresql":
        url = request.getfixturevalue("postgres").new_database(migrated=False)
        copy_as_released(released, url, revision)
    released.close()
    migrated = open_database(url)
    assert cut_to(sizes(migrated), before) == before
    migrated.close()

    clock.advance(seconds=1)
    service = start(url, **settings(model))
    service.http.headers["authorization"] = f"Bearer {KEY}"
    for path, then in json.loads((RELEASED / f"{revision}.json").read_text()).items():
        assert cut_to(service.http.get(f"/api/v1/{path}").json(), then) == then
    service.run("watch", "index")
    assert [each["id"] for each in service.get("traces", q="太贵")["traces"]] == ["paid"]
    assert service.get("traces", q=QUESTION)["total"] > 800


def test_reassessing_adds_the_signs_to_a_database_that_has_none(start, clock, tmp_path):
    file = tmp_path / "released.db"
    file.write_bytes(gzip.decompress((RELEASED / "0001.db.gz").read_bytes()))
    service = start(f"sqlite:///{file}")
    service.http.headers["authorization"] = f"Bearer {KEY}"
    before = service.rates(window="24h")
    assert before["sign.off_topic"] == before["sign.off_topic"] | {"denominator": 0, "value": None}
    assert service.get("traces", outcome="abstained")["traces"]

    reassess(service.runtime.database, service.runtime.settings, clock)
    after = service.rates(window="24h")
    assert after["sign.off_topic"]["denominator"] > 800
    assert after["abstention"] == before["abstention"]
    clock.advance(minutes=2)
    service.run("watch")
    states = {each["rate"]: each["state"] for each in service.get("drift", app="desk")["series"]}
    assert states["sign.off_topic"] == "watching"
