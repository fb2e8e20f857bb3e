"""Tidegauge and MLflow as processes on loopback, and what each of them holds and uses."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tidegauge.ledger import fts, text_index
from tidegauge.store.database import Database

_QUIET_MLFLOW = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
}


class Server(NamedTuple):
    pid: int
    port: int
    start_seconds: float

    def get(self, path: str) -> httpx.Response:
        return httpx.get(f"http://127.0.0.1:{self.port}{path}", timeout=60).raise_for_status()

    def assessed(self) -> int:
        """How many requests the last day's gauges count."""
        families = text_string_to_metric_families(self.get("/metrics").text)
        samples = [
            s for each in families if each.name == "tidegauge_requests" for s in each.samples
        ]
        return round(sum(each.value for each in samples if each.labels["window"] == "24h"))

    def peak_mebibytes(self) -> float:
        return sum(map(_peak_kibibytes, _family(self.pid))) / 1024

    def kill(self) -> None:
        os.killpg(self.pid, signal.SIGKILL)


@contextmanager
def tidegauge(database: str, grpc_port: int = 0) -> Iterator[Server]:
    command = [sys.executable, "-m", "tidegauge", "serve", "--database", database]
    with _started([*command, "--grpc-port", str(grpc_port)], "/readyz") as server:
        yield server


@contextmanager
def mlflow(program: Path, database: Path) -> Iterator[Server]:
    command = [str(program), "server", "--host", "127.0.0.1", "--workers", "1"]
    command += ["--backend-store-uri", f"sqlite:///{database}"]
    with _started(
        command, "/health", env=os.environ | _QUIET_MLFLOW, cwd=database.parent
    ) as server:
        yield server


def wait_for_index(url: str) -> None:
    """Until every stored trace is in the index. A service would leave the last few for later."""
    with closing(Database(url)) as database:
        while True:
            with database.read() as connection:
                if not text_index.count_waiting(connection):
                    break
            time.sleep(0.02)
        database.transact(fts.catch_up)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def _started(command: list[str], probe: str, **options: object) -> Iterator[Server]:
    port = free_port()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with httpx.Client(base_url=f"http://127.0.0.1:{port}") as http:
        began = time.monotonic()
        process = subprocess.Popen(
            [*command, "--port", str(port)], start_new_session=True, **quiet, **options
        )
        try:
            while not _answers(http, probe):
                if process.poll() is not None or time.monotonic() - began > 120:
                    raise SystemExit(f"did not start: {' '.join(command)}")
                time.sleep(0.02)
            yield Server(process.pid, port, time.monotonic() - began)
        finally:
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, signal.SIGTERM)
                process.wait(30)
            process.kill()


def _answers(http: httpx.Client, path: str) -> bool:
    with suppress(httpx.TransportError):
        return http.get(path).is_success
    return False


def _family(pid: int) -> Iterator[int]:
    yield pid
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            if f"\nPPid:\t{pid}\n" in status.read_text():
                yield from _family(int(status.parent.name))


def _peak_kibibytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0])
