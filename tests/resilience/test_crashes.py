"""What was acknowledged survives. `KILLS=20` makes the first test longer."""

import itertools
import os
import random
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
from sqlalchemy import select

from tests.support.programs import eventually
from tests.support.samples import answer, counts, error
from tests.support.service import serving
from tests.support.spans import llm, request, span
from tidegauge.ledger.entry import State
from tidegauge.ledger.rows import entries
from tidegauge.store.database import Database

KILLS = int(os.environ.get("KILLS", "3"))
SIZE = 20
DAY = {"start": "2026-09-16T00:00Z", "end": "2026-09-17T00:00Z"}


def ids_of(batch):
    return [f"{batch + 1:024x}{number:08x}" for number in range(SIZE)]


def post(service, batch):
    """Every other batch is native; in the others, roots follow their children. A tenth fail."""
    ids = ids_of(batch)
    if batch % 2:
        made = [error if number % 10 == 0 else answer for number in range(SIZE)]
        traces = [make(id=id, time=DAY["start"]) for make, id in zip(made, ids, strict=True)]
        service.send(*traces)
        return
    children = [llm(traceId=id) for id in ids]
    roots = [span(1, traceId=id, error="down" * (n % 10 == 0)) for n, id in enumerate(ids)]
    for spans in (children, roots):
        assert service.http.post("/v1/traces", json=request(*spans)).json() == {}


def post_until_killed(service, batches, acknowledged):
    with suppress(httpx.TransportError):
        for batch in itertools.islice(batches, 2000):
            post(service, batch)
            acknowledged.update(ids_of(batch))


def assessed(url):
    database = Database(url)
    with database.read() as connection:
        found = set(connection.scalars(select(entries.c.id).filter_by(state=State.ASSESSED)))
    database.close()
    return found


def test_a_kill_under_load_loses_nothing_and_resending_counts_once(database_url):
    rng, batches, acknowledged = random.Random(9), itertools.count(), set()
    for _ in range(KILLS):
        with serving("serve", "--database", database_url) as service, ThreadPoolExecutor() as pool:
            before = len(acknowledged)
            senders = [
                pool.submit(post_until_killed, service, batches, acknowledged) for _ in "abcd"
            ]
            eventually(lambda before=before: len(acknowledged) > before)
            time.sleep(rng.uniform(0, 0.5))
            service.process.kill()
            for sender in senders:
                sender.result()
        assert acknowledged <= assessed(database_url)
    with serving("serve", "--database", database_url) as service:
        for batch in range(tried := next(batches)):
            post(service, batch)
        assert counts(service.rates(**DAY)["error"]) == (tried * SIZE // 10, tried * SIZE)
    print(f"{KILLS} kills, {len(acknowledged)} traces acknowledged of {tried * SIZE}")


def test_a_full_disk_gives_503_and_then_recovers(sqlite_url):
    def traces():
        return [answer(input=os.urandom(20_000).hex()) for _ in range(10)]

    with serving("serve", "--database", sqlite_url) as service:
        room = resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (2 * 2**20, room[1]))
        replies = [service.http.post("/api/v1/traces", json=traces()) for _ in range(20)]
        statuses = [reply.status_code for reply in replies]
        assert (set(statuses), replies[-1].headers["retry-after"]) == ({200, 503}, "1")
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, room)
        service.send(*traces())
        assert service.rates()["error"]["denominator"] == 10 * (statuses.count(200) + 1)
