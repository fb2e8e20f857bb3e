"""Search and look-ups in a large store, and the disk that it takes.

    python benchmarks/search.py [--traces 1000000] [--postgres URL]

20,000 simulated traces are posted and indexed. The database then copies their rows, in order of
time. A copy has its own id, user, session, order number and entry in the text index.
Times are of whole HTTP requests for a page of results with its total, each for something new.
"""

import argparse
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import servers
from load import APP, Simulated, send
from sqlalchemy import Connection, text

from tidegauge.ledger import fts
from tidegauge.ledger.rows import entries
from tidegauge.store.database import Database

POSTED = 20_000
ASKED = 20


def fill(database: Database, url: str, traces: int) -> None:
    with servers.tidegauge(url) as server:
        send(server.port, Simulated().batches(POSTED))
        servers.wait_for_index(url)
    with database.write() as connection:
        for table in ("traces", "fragments", "words"):
            connection.exec_driver_sql(f"CREATE TABLE posted_{table} AS SELECT * FROM {table}")
    for number in range(1, traces // POSTED):
        with database.write() as connection:
            copy(connection, number)
    with database.write() as connection:
        for table in ("traces", "fragments", "words"):
            connection.exec_driver_sql(f"DROP TABLE posted_{table}")
        if not database.is_sqlite:  # Autovacuum would, within a minute.
            connection.exec_driver_sql("ANALYZE")


def copy(connection: Connection, number: int) -> None:
    def renamed(column: str) -> str:
        return f"substr({column}, 5) || '{number:04x}'"

    changed = {
        "id": renamed("id"),
        "user": f"\"user\" || '-{number}'",
        "session": f"session || '-{number}'",
        "time": f"time + {number * 60 * 10**6}",
        "shelf": (shelf := f"shelf + {number * POSTED}"),
    }
    names = [f'"{name}"' for name in entries.columns.keys()]  # noqa: SIM118
    values = [changed.get(name.strip('"'), name) for name in names]
    serial = f"(number + {number * POSTED})"
    for statement in (
        f"traces ({', '.join(names)}) SELECT {', '.join(values)} FROM posted_traces ORDER BY time",
        f"fragments (shelf, trace_id, number, encoding, packed)"
        f" SELECT {shelf}, {renamed('trace_id')}, number, encoding, packed FROM posted_fragments",
        f"words SELECT {serial}, {renamed('trace_id')}, words || ' ab ' || {serial}, {shelf}"
        " FROM posted_words",
    ):
        connection.exec_driver_sql(f"INSERT INTO {statement}")
    fts.catch_up(connection)


def questions(connection: Connection, traces: int) -> dict[str, list[dict[str, str]]]:
    serials = range(POSTED + 1, traces, (traces - POSTED) // (2 * ASKED))
    row = text(
        'SELECT id, "user", session, words FROM words, traces WHERE trace_id = id AND number = :n'
    )
    rows = [connection.execute(row, {"n": serial}).one() for serial in serials]
    first, second = rows[::2], rows[1::2]
    common = Simulated().commonest(ASKED)
    return {
        "A rare word": [{"q": each.words.split()[-1]} for each in first],
        "An order's id": [{"q": f"AB-{each.words.split()[-1]}"} for each in second],
        "A question, as a phrase": [{"q": f'"{each.words.split("|")[0]}"'} for each in first],
        "A word that most traces have": [{"q": word} for word in common],
        "By user": [{"user": each.user} for each in first],
        "By user, in one app": [{"user": each.user, "app": APP} for each in second],
        "By session": [{"session": each.session} for each in second],
    }


def milliseconds(server: servers.Server, queries: Iterable[Mapping[str, str]]) -> list[float]:
    times = []
    for query in queries:
        reply = server.get(f"/api/v1/traces?{urlencode(query)}")
        if not reply.json()["traces"]:
            raise SystemExit(f"nothing was found for {query}")
        times.append(reply.elapsed.total_seconds() * 1000)
    return times


def size(connection: Connection) -> int:
    if connection.dialect.name == "sqlite":
        pages = "(page_count - freelist_count) * page_size"
        source = "pragma_page_count, pragma_freelist_count, pragma_page_size"
        return connection.exec_driver_sql(f"SELECT {pages} FROM {source}").scalar_one()
    return connection.scalar(text("SELECT pg_database_size(current_database())"))


def measure(url: str, traces: int) -> None:
    with closing(Database(url)) as database:
        fill(database, url, traces)
        with database.read() as connection:
            stored = connection.scalar(text("SELECT count(*) FROM traces"))
            print(f"\n{connection.dialect.name}: {stored:,} traces,", end=" ")
            print(f"{size(connection) / stored:,.0f} bytes each\n")
            asked = questions(connection, traces)
    print("| Look-up | Median, ms | Slowest, ms |\n|---|---|---|")
    with servers.tidegauge(url) as server:
        server.get("/api/v1/traces?limit=1")
        for name, queries in asked.items():
            times = milliseconds(server, queries)
            print(f"| {name} | {median(times):.0f} | {max(times):.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--traces", type=int, default=1_000_000)
    parser.add_argument("--postgres", help="the URL of an empty database, instead of SQLite")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(given.postgres or str(Path(folder, "search.db")), given.traces)


if __name__ == "__main__":
    main()
