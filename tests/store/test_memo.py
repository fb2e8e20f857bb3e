from datetime import UTC, datetime

from sqlalchemy import Double, cast, false, literal, null, select

from tidegauge.store.database import Database
from tidegauge.store.gathered import Gathered
from tidegauge.store.memo import Memo
from tidegauge.store.schema import Instant, Json


def test_a_memo_keeps_the_latest_used_within_its_limit(sqlite_url):
    memo, made, database = Memo(10, len), [], Database(sqlite_url)
    with database.read() as connection:
        for key in ("aaaa", "bbbb", "aaaa", "cccc", "aaaa", "bbbb", "x" * 10, "x" * 10, "aaaa"):
            assert memo.get(connection, key, 1, lambda key=key: made.append(key) or key) == key
        assert made == ["aaaa", "bbbb", "cccc", "bbbb", "x" * 10, "x" * 10]
        assert memo.get(connection, "aaaa", 2, lambda: "new") == "new"
    database.close()


def test_gathered_rows_are_those_of_the_query(database_url):
    floats = [cast(literal(each), Double) for each in (0.1 + 0.2, 3.0, 1e-300, float("inf"))]
    others = [literal('"应\\用"\n'), literal(2**63 - 1), cast(null(), Double)]
    typed = [literal(datetime(2026, 1, 2, tzinfo=UTC), Instant), literal({"a": ["\0"]}, Json)]
    query, database = select(*floats, *others, *typed), Database(database_url)
    with database.read() as connection:
        [row] = Gathered(query).rows(connection)
        assert repr(tuple(row)) == repr(tuple(connection.execute(query).one()))
        assert Gathered(query.where(false())).rows(connection) == []
    database.close()
