import json
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support import release
from tests.support.command import cli
from tests.support.history import invented, traffic, usual
from tests.support.models import scripted
from tests.support.programs import free_port
from tests.support.samples import answer, error, generation
from tests.support.service import FakeClock, Service, serving
from tidegauge.access import keys

ODD = "a/b & c?=酒店"
INGEST_KEY = "tg_" + "only-sends-to-the-test-service-" * 2
POLICIES = {
    "pass": f'{{frame = "suite", rate = "success", suite = "{ODD}", min = 1}}',
    "fail": '{frame = "traffic", rate = "answer", window = "24h", max = 0.01},'
    '{frame = "revisit", rate = "failure.end_to_end", plan = "weekly", max = 0.1},'
    '{rate = "slow", over = "2s", window = "24h", max = 0.5}',
    "undecided": '{frame = "suite", rate = "success", suite = "none", min = 1}',
    "refused": '{frame = "judge", rate = "pass", min = 1}',
}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A real service that needs a key, with something in every part of a report."""
    folder, clock = tmp_path_factory.mktemp("served"), FakeClock(datetime.now(UTC))
    database = f"sqlite:///{folder}/served.db"
    with scripted() as model:
        service = Service(database, clock, **release.settings(model))
        with service.http:
            timed = {"latency_ms": 900, "segment": ODD, "steps": [generation(cost=0.01)]}
            service.send(
                *traffic(clock.now, 5, usual, seed="one", version="1"), answer(version="1", **timed)
            )
            service.send(*traffic(clock.now, 5, lambda _: invented(), seed="two", version="2"))
            service.send(answer(version="2", **timed))
            service.send(
                error(version="1", suite=ODD, case="one", run="r1", time=clock.ago(hours=1))
            )
            service.send(answer(version="2", suite=ODD, case="one", run="r2"))
            release.fill(service)
            with service.runtime.database.write() as connection:
                keys.register(connection, INGEST_KEY, keys.KeyScope.INGEST, "app", clock.now)
    with serving("serve", "--database", database) as api:
        api.database = database
        yield api


@pytest.fixture(autouse=True)
def ci_job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TIDEGAUGE_API_KEY", release.KEY)
    for name, criteria in POLICIES.items():
        (tmp_path / name).write_text(f'app = "desk"\ncriteria = [{criteria}]')


def outcome(*words):
    result = cli(*words)
    return result.returncode, result.stdout, result.stderr


@pytest.mark.parametrize("form", [(), ("--json",)], ids=["text", "json"])
@pytest.mark.parametrize(
    ("status", "words"),
    [
        (0, ["report"]),
        (0, ["report", "--app", "desk", "--environment", "production", "--window", "2h"]),
        (0, ["report", "--app", "desk", "--version", "2", "--segment", ODD]),
        (0, ["report", "--start", "2026-01-01T08:00:00+08:00", "--end", "2026-01-02T00:00:00Z"]),
        (0, ["report", "--suite", ODD, "--run", "r1"]),
        (2, ["report", "--app", "dsek"]),
        (2, ["report", "--window", "soon"]),
        (0, ["compare", "--app", "desk", "--version", "2", "--against", "1"]),
        (0, ["compare", "--app=desk", "--environment=production", "--window=1d", "--segment", ODD]),
        (2, ["compare", "--app", "desk", "--version", "9"]),
        (0, ["gate", "pass", "--version", "2"]),
        (1, ["gate", "pass", "--version", "1"]),
        (1, ["gate", "fail"]),
        (3, ["gate", "undecided"]),
        (2, ["gate", "refused"]),
    ],
    ids=str,
)
def test_a_service_gives_what_its_database_gives(served, tmp_path, status, words, form):
    for _ in range(3):  # A window moves on when the minute turns.
        local = outcome(*words, *form, "--database", served.database)
        remote = outcome(*words, *form, "--url", f"{served.address}/")
        if remote == local:
            break
    assert remote == local
    assert remote[0] == status
    assert not list(tmp_path.glob("*.db*"))


@pytest.mark.parametrize("key", ["", "tg_wrong", "tg_wröng", INGEST_KEY])
def test_a_key_that_will_not_do_names_the_variable(served, monkeypatch, key):
    monkeypatch.setenv("TIDEGAUGE_API_KEY", key)
    status, printed, said = outcome("gate", "pass", "--url", served.address)
    assert (status, printed, "TIDEGAUGE_API_KEY" in said, "tg_" in said) == (2, "", True, False)


def test_the_variable_yields_to_a_named_database_and_says_so(served, tmp_path, monkeypatch):
    def apps(*flags):
        _, printed, said = outcome("report", "--json", *flags)
        return bool(json.loads(printed)["apps"]), said

    monkeypatch.setenv("TIDEGAUGE_URL", served.address)
    assert apps() == (True, "")
    found, said = apps("--database", "tidegauge.db")
    assert (found, "note:" in said) == (False, False)
    found, said = apps()
    assert (found, "asking the service at TIDEGAUGE_URL" in said) == (True, True)
    (tmp_path / "named.toml").write_text('database = "sqlite:///tidegauge.db"')
    found, said = apps("--config", "named.toml")
    assert (found, "the database that named.toml names" in said) == (False, True)
    found, said = apps("--config", "named.toml", "--url", served.address)
    assert (found, "named.toml is not used" in said) == (True, True)
    monkeypatch.setenv("TIDEGAUGE_DATABASE", "tidegauge.db")
    found, said = apps()
    assert (found, "the database that TIDEGAUGE_DATABASE names" in said) == (False, True)
    assert apps("--url", served.address) == (True, "")


def test_both_flags_are_refused(served):
    status, _, said = outcome("report", "--url", served.address, "--database", served.database)
    assert (status, "not both" in said) == (2, True)


@pytest.mark.parametrize("url", ["", "127.0.0.1", "http://", "http://me:secret@127.0.0.1:1"])
def test_a_bad_address_is_refused_and_not_repeated(url):
    status, _, said = outcome("report", "--url", url)
    assert (status, "--url" in said, "secret" in said) == (2, True, False)


def test_a_service_that_is_not_there_is_unavailable(served):
    for url in (f"http://127.0.0.1:{free_port()}", f"{served.address}/mistyped"):
        status, printed, said = outcome("report", "--url", url)
        assert (status, printed, url in said) == (4, "", True)


@contextmanager
def answering(status, body):
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


@pytest.mark.parametrize(
    ("status", "body", "exits", "words"),
    [
        (200, '{"apps": [], "rejections": []}', 0, ""),
        (200, "<h1>Welcome</h1>", 4, "not as Tidegauge does"),
        (200, "{}", 4, "not as Tidegauge does"),
        (307, "", 4, "redirects to '/elsewhere'"),
        (502, "Bad gateway", 4, "answered 502"),
        (503, '{"status": 503, "code": "unavailable", "detail": "it is busy"}', 4, "it is busy"),
    ],
)
def test_only_tidegauges_own_reply_is_taken_from_below_a_prefix(status, body, exits, words):
    with answering(status, body) as (address, asked):
        result = cli("report", "--url", f"{address}/tools/gauge/")
    assert (result.returncode, asked) == (exits, ["/tools/gauge/api/v1/report"])
    assert words in result.stderr
