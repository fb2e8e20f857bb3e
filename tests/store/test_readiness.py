import sqlite3
from contextlib import closing

from tests.support.samples import answer
from tests.support.service import eventually
from tidegauge.ledger.rows import entries


def becomes(service, *, ready):
    eventually(lambda: service.http.get("/readyz").status_code == (200 if ready else 503))
    assert service.gauge("database_up") == [ready]
    assert service.gauge("requests", window="1h") == [1]


def test_a_locked_file_is_not_ready_until_it_is_released(lite):
    lite.send(answer())
    with closing(sqlite3.connect(lite.runtime.database.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        becomes(lite, ready=False)
    becomes(lite, ready=True)


def test_a_full_database_is_not_ready_although_a_few_bytes_fit(lite):
    def allow(pages):
        with lite.runtime.database.write() as connection:
            connection.exec_driver_sql(f"PRAGMA max_page_count = {pages}")

    lite.send(answer())
    allow(1)
    reply = lite.http.post("/api/v1/traces", json=[answer() for _ in range(2000)])
    assert reply.status_code == 503
    becomes(lite, ready=False)
    allow(10**6)
    becomes(lite, ready=True)


def test_a_read_only_server_is_not_ready_until_it_takes_writes(start, postgres):
    service = start(postgres.new_database())
    service.send(answer())
    database = service.runtime.database
    alter = f'ALTER DATABASE "{database.url.database}" SET default_transaction_read_only ='
    postgres._execute(f"{alter} on")
    database.close()
    becomes(service, ready=False)
    postgres._execute(f"{alter} off")
    becomes(service, ready=True)


def test_a_locked_table_is_not_ready(start, postgres):
    service = start(postgres.new_database())
    service.send(answer())
    with service.runtime.database.write() as other:
        other.exec_driver_sql(f"LOCK TABLE {entries.name} IN EXCLUSIVE MODE")
        becomes(service, ready=False)
    becomes(service, ready=True)
