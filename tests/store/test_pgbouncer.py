"""The service behind a real PgBouncer that gives each transaction to another session."""

import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from sqlalchemy import make_url

from tests.support.programs import eventually, free_port, program, running
from tests.support.samples import answer, counts, error
from tidegauge.store.migrations import open_database

SETTINGS = """
[databases]
* = host=127.0.0.1 port={server} user=test
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
; Whatever a transaction leaves in its session is gone before the next.
server_reset_query_always = 1
"""


def is_listening(port):
    with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@pytest.fixture
def pooled_url(postgres, tmp_path):
    """Of an empty database."""
    port, settings = free_port(), tmp_path / "pgbouncer.ini"
    settings.write_text(SETTINGS.format(server=postgres.port, port=port))
    user = ["--user", "postgres"] if os.geteuid() == 0 else []  # It refuses to run as root.
    with running(program("pgbouncer"), "--quiet", *user, settings):
        eventually(lambda: is_listening(port))
        yield str(make_url(postgres.new_database(migrated=False)).set(port=port))


def test_replicas_migrate_store_and_run_jobs_in_transaction_mode(start, pooled_url, model):
    with ThreadPoolExecutor() as pool:
        for database in pool.map(open_database, [pooled_url] * 2):
            database.close()
    judges = {"j": model.judge | {"app": "desk", "sample_rate": 1}}
    replicas = [start(pooled_url, judges=judges) for _ in range(2)]
    for n in range(16):  # The driver would prepare a statement at its sixth use.
        replicas[n % 2].send(answer(id=f"good-{n}"), error(id=f"bad-{n}"))
    for replica in replicas:
        replica.clock.advance(seconds=1)
        replica.run(*replica.jobs)
        assert counts(replica.rates()["error"]) == (16, 32)
        assert counts(replica.rates(frame="judge", judge="j")["pass"]) == (16, 16)
        assert replica.http.get("/readyz").status_code == 200
        assert replica.http.get("/apps/desk").status_code == 200
