"""Prometheus and Alertmanager on the files that Compose mounts, with other addresses and waits."""

import json
import re
import shutil
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx

from tests.deploy.containers import DEPLOY, composed
from tests.support.programs import NO_ROOTS, eventually, free_port, program, running


def substituted(name, folder, changes):
    """A copy of a file of deploy/. Each pattern must occur in it."""
    text = (DEPLOY / name).read_text()
    for pattern, replacement in changes.items():
        text, found = re.subn(pattern, replacement, text)
        assert found, f"{name} has no {pattern}"
    (folder / name).write_text(text)
    return folder / name


class Server:
    def __init__(self, port):
        self.address = f"127.0.0.1:{port}"

    def get(self, path, **query):
        reply = httpx.get(f"http://{self.address}{path}", params=query, verify=NO_ROOTS)
        assert reply.is_success, reply.text
        return reply.json()


class Prometheus(Server):
    def query(self, expression):
        return self.get("/api/v1/query", query=expression)["data"]["result"]


class Alertmanager(Server):
    def __init__(self, port, notifications):
        super().__init__(port)
        self._notifications = notifications

    def alerts(self, **labels):
        return _having(labels, self.get("/api/v2/alerts"))

    def paged(self, **labels):
        """The alerts with these labels that have reached the receiver."""
        return _having(labels, [a for each in self._notifications for a in each["alerts"]])


def _having(labels, alerts):
    """A label given as None must be absent."""
    return [a for a in alerts if all(a["labels"].get(k) == v for k, v in labels.items())]


@contextmanager
def _receiver():
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port, bodies
        finally:
            server.shutdown()


@contextmanager
def _listening(*command):
    port = free_port()
    with running(*command, f"--web.listen-address=127.0.0.1:{port}"):
        eventually(
            lambda: httpx.get(f"http://127.0.0.1:{port}/-/ready", verify=NO_ROOTS).is_success
        )
        yield port


@contextmanager
def alertmanager(folder):
    command = program("prometheus-alertmanager")
    with ExitStack() as stack:
        receiver_port, notifications = stack.enter_context(_receiver())
        changes = {
            r"# (webhook_configs: .*)pager\.example": rf"\g<1>127.0.0.1:{receiver_port}",
            r"(group_wait|group_interval): \w+": r"\1: 1s",
        }
        config = substituted("alertmanager.yml", folder, changes)
        options = f"--config.file={config}", f"--storage.path={folder / 'alertmanager'}"
        port = stack.enter_context(_listening(command, *options, "--cluster.listen-address="))
        yield Alertmanager(port, notifications)


@contextmanager
def prometheus(folder, volumes, alertmanager, services):
    shutil.copytree(DEPLOY / "prometheus", folder / "prometheus")
    changes = {
        '"tidegauge:4318"': ", ".join(f'"127.0.0.1:{each.port}"' for each in services),
        "alertmanager:9093": alertmanager.address,
        r"credentials_file: \S+": lambda found: composed("prometheus", volumes).outside(found[0]),
        r"(scrape_interval|evaluation_interval): \w+": r"\1: 2s",
    }
    config = substituted("prometheus/prometheus.yml", folder, changes)
    options = f"--config.file={config}", f"--storage.tsdb.path={folder / 'tsdb'}"
    with _listening(program("prometheus"), *options) as port:
        yield Prometheus(port)
