import dataclasses
import json
import os
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest

from tidegauge import Client


class ScriptedHandler(BaseHTTPRequestHandler):
    """Answers with the script's next step, and accepts everything once the script has run out."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        items = [json.loads(line) for line in body.splitlines()]
        post = SimpleNamespace(path=self.path, headers=self.headers, at=time.monotonic())
        post.items = items
        self.server.posts.append(post)
        step = self.server.script.pop(0) if self.server.script else 200
        if step == "hang":
            self.server.released.wait(30)
        if step in ("hang", "disconnect"):
            return
        status, headers, reply = step if isinstance(step, tuple) else (step, {}, {"rejected": []})
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedHandler) as server:
        server.posts, server.script, server.released = [], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture
def client(server):
    with Client(server.url + "/", app="desk", api_key="key", backoff=0.001, retries=4) as client:
        yield client


def received(server):
    return [item for post in server.posts for item in post.items]


def run(program, *arguments):
    command = [sys.executable, "-c", program, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=20, check=True)


def test_importing_the_client_loads_only_the_standard_library():
    loaded = run(
        "import sys; before = set(sys.modules); import tidegauge; print(*set(sys.modules) - before)"
    ).stdout.split()
    assert {name.split(".")[0] for name in loaded} - sys.stdlib_module_names == {"tidegauge"}


def test_items_reach_their_routes_stamped_and_with_the_key(server, client):
    before = datetime.now(UTC)
    new_id = client.trace(output="yes", id=None)
    assert client.trace({"id": 7, "app": "other"}, output="no") == "7"
    client.feedback(new_id, False, comment="wrong")
    assert client.flush()
    items = received(server)
    assert all(datetime.fromisoformat(item.pop("time")) >= before for item in items)
    assert items == [
        {"id": new_id, "app": "desk", "output": "yes"},
        {"id": "7", "app": "other", "output": "no"},
        {"trace_id": new_id, "value": False, "comment": "wrong"},
    ]
    assert (server.posts[0].path, server.posts[-1].path) == ("/api/v1/traces", "/api/v1/feedback")
    assert server.posts[0].headers["Authorization"] == "Bearer key"


def test_many_threads_lose_nothing_and_share_batches(server, client):
    def send():
        for _ in range(300):
            client.trace()

    threads = [threading.Thread(target=send) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert client.flush()
    assert len({item["id"] for item in received(server)}) == client.counts["sent"] == 1200
    assert 1 < max(len(post.items) for post in server.posts) <= 500


def test_arguments_are_copied_when_called(server, client):
    steps = [{"layer": "tool"}]
    client.trace(steps=steps)
    steps[0]["layer"] = "changed"
    assert client.flush()
    assert received(server)[0]["steps"] == [{"layer": "tool"}]


def test_a_retry_sends_the_very_same_item(server, client):
    server.script = ["disconnect", 429, 500, 503]
    client.trace()
    assert client.flush()
    assert received(server) == [received(server)[0]] * 5
    assert client.counts == {"sent": 1, "rejected": 0, "dropped": 0, "pending": 0}


def test_retry_after_is_respected_even_during_a_flush(server, client):
    server.script = [(503, {"Retry-After": "0.3"}, {})]
    client.trace()
    assert client.flush()
    assert server.posts[1].at - server.posts[0].at >= 0.3


@pytest.mark.parametrize(
    ("script", "fate"),
    [
        ([401], "dropped"),
        ([503] * 5, "dropped"),
        ([(302, {"Location": "/sign-in"}, {})], "dropped"),
        ([(200, {}, "another service")], "dropped"),
        ([422], "rejected"),
        ([(200, {}, {"rejected": [{"index": 0, "error": "secret is bad"}]})], "rejected"),
    ],
)
def test_a_loss_is_counted_and_logged_without_content(server, client, caplog, script, fate):
    server.script = list(script)
    client.trace(input="secret")
    assert not client.flush()
    assert (client.counts[fate], len(server.posts)) == (1, len(script))
    assert fate in caplog.text
    assert "secret" not in caplog.text
    client.trace()
    assert client.flush()


def test_a_hanging_server_fills_only_the_bounded_queue(server, caplog):
    server.script = ["hang"]
    with Client(server.url, queue_bytes=2000, exit_timeout=0.05) as client:
        for _ in range(100):
            client.trace(input="x" * 100)
        assert not client.flush(0.05)
        assert 0 < client.counts["pending"] < 20
    client.trace()
    assert client.counts == {"sent": 0, "rejected": 0, "dropped": 101, "pending": 0}
    assert caplog.text.count("the queue is full") == 1


def test_a_post_that_hangs_is_timed_out_and_retried(server):
    server.script = ["hang"]
    with Client(server.url, timeout=0.2, backoff=0.001) as client:
        client.trace()
        assert client.flush()


def test_values_without_a_json_form_do_not_cost_the_trace(server, client):
    class Unprintable:
        def __str__(self):
            raise RuntimeError

    loop = []
    loop.append(loop)
    cases = [
        (Unprintable(), "<Unprintable>"),
        (loop, ["<nested too deeply>"]),
        (float("nan"), None),
        ({(1, 2): {b"x"}}, {"(1, 2)": ["x"]}),
        (np.float32(0.5), 0.5),
        (TimeoutError("slow"), "TimeoutError: slow"),
        (dataclasses.make_dataclass("Document", ["id"])("a"), {"id": "a"}),
        ("\ud83e", "\ud83e"),
    ]
    client.trace(values=[given for given, _ in cases])
    assert client.flush()
    assert received(server)[0]["values"] == [expected for _, expected in cases]


def test_what_is_not_a_trace_is_dropped_without_raising(client):
    assert client.trace("not a mapping")
    assert not client.flush("soon")
    assert client.counts["dropped"] == 1


@pytest.mark.parametrize("url", ["", None, "no url", "http://", "http://[", "http://127.0.0.1:x"])
def test_a_bad_url_is_logged_and_never_raises(url, caplog):
    with Client(url) as client:
        client.trace()
        assert not client.flush()
    assert "URL" in caplog.text


PROGRAM = "import os, sys, tidegauge\nclient = tidegauge.Client(sys.argv[1], exit_timeout=%s)\n"


def test_exit_sends_what_is_queued_even_by_a_forgotten_client(server):
    run(PROGRAM % 10 + "client.trace(id='last'); del client", server.url)
    assert [item["id"] for item in received(server)] == ["last"]


def test_exit_gives_up_on_a_hanging_server(server):
    server.script = ["hang"]
    assert "1 item(s) dropped" in run(PROGRAM % 0.1 + "client.trace()", server.url).stderr


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_after_a_fork_each_process_sends_its_own_items(server):
    forking = (
        "client.trace(id='before')\n"
        "child = os.fork()\n"
        "client.trace(id='parent' if child else 'child')\n"
        "child and os.wait()"
    )
    run(PROGRAM % 10 + forking, server.url)
    assert sorted(item["id"] for item in received(server)) == ["before", "child", "parent"]
