"""The service as tests use it: in this process with a fake clock, or as the real command."""

import json
import sys
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import httpx
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from tests.support.command import Forked
from tests.support.programs import NO_ROOTS, eventually, free_port, running, stopped_after
from tests.support.shared import with_shared_routes, with_shared_statements
from tidegauge.config import Settings
from tidegauge.server.app import create_app
from tidegauge.server.jobs.schedule import scheduled_jobs
from tidegauge.server.runtime import Runtime
from tidegauge.store.migrations import open_database
from tidegauge.store.schema import metadata
from tidegauge.traces.packing import Fragment

NOW = datetime(2026, 9, 16, 12, 0, 30, tzinfo=UTC)
COMMAND = (sys.executable, "-m", "tidegauge")


class FakeClock:
    def __init__(self, now=NOW):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, **length):
        self.now += timedelta(**length)

    def ago(self, **length):
        return (self.now - timedelta(**length)).isoformat()


class Api:
    """Calls that must succeed. Use `http` for those that may not."""

    def __init__(self, http):
        self.http = http

    def get(self, path, **query):
        reply = self.http.get(f"/api/v1/{path}", params=query)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def post(self, path, body=None):
        reply = self.http.post(f"/api/v1/{path}", content=json.dumps(body))
        assert reply.is_success, reply.text
        return reply.json()

    def send(self, *traces):
        result = self.post("traces", traces)
        assert result["rejected"] == []
        return result

    def trace(self, trace_id):
        return self.get(f"traces/{quote(trace_id, safe='')}")

    def rates(self, app="desk", **query):
        return self.get("rates", app=app, **query)["rates"]

    def alerts(self, **query):
        return self.get("alerts", **query)["alerts"]

    def gauge(self, name, **labels):
        """The values of the samples that have these labels."""
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        return [
            sample.value
            for family in families
            for sample in family.samples
            if sample.name == f"tidegauge_{name}" and labels.items() <= sample.labels.items()
        ]


class Service(Api):
    """No job runs unless the test calls `run`."""

    def __init__(self, url, clock, **settings):
        self.url, self.clock = url, clock
        settings = Settings(database=url, **settings)
        self.runtime = Runtime(settings, with_shared_statements(open_database(url)), clock)
        self.jobs = {job.name: job for job in scheduled_jobs(self.runtime)}
        app = with_shared_routes(create_app(self.runtime))
        super().__init__(TestClient(app, "http://127.0.0.1"))

    def run(self, *names):
        for name in names:
            self.jobs[name].run()

    def stored(self):
        """Every row of every table as text, with what was sent unpacked."""
        with self.runtime.database.read() as connection:
            rows = [
                row
                for table in metadata.sorted_tables
                for row in connection.execute(table.select())
            ]
        return repr(
            [
                (*row, Fragment(*row[1:]).unpack()) if "packed" in row._fields else row
                for row in rows
            ]
        )

    def watch(self, traces=()):
        """Send the traces, let the monitor look, and return the alerts."""
        if traces:
            self.send(*traces)
        self.run("watch")
        return self.alerts()


def _started(command, arguments, cwd=None, **options):
    """A fork saves two seconds of imports. An environment or a pipe takes a new interpreter."""
    if command == COMMAND and not options:
        return stopped_after(Forked(arguments, cwd))
    return running(*command, *arguments, cwd=cwd, **options)


@contextmanager
def serving(*arguments, command=COMMAND, **options):
    """`tidegauge serve` or `demo` as a process of its own."""
    port = free_port()
    with (
        _started(command, [*arguments, "--port", port], **options) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, verify=NO_ROOTS) as http,
    ):
        eventually(lambda: process.poll() is not None or http.get("/readyz").is_success, 180)
        assert process.poll() is None, "the service ended at once"
        api = Api(http)
        api.process, api.port, api.address = process, port, f"http://127.0.0.1:{port}"
        yield api
