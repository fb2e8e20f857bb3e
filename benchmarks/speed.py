"""Ingest speed, memory, disk and start-up, back to back with MLflow on the same load.

    python benchmarks/speed.py [--mlflow PROGRAM] [--postgres URL] [--data FOLDER]

The clock stops when the last reply has come and the search index has caught up. The server is then
killed, and only what its database holds is counted. For Tidegauge that is the requests in its
gauges, which have been assessed. Linux only.
"""

import argparse
import sqlite3
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import servers
from load import BATCH, Post, Sent, Simulated, send, send_by_grpc
from real_load import RealRag, agent_runs

HEADINGS = ("Run", "Kept", "Traces a second", "× MLflow", "Peak MiB", "Bytes a trace", "Start, s")


class Run(NamedTuple):
    acknowledged: int
    kept: int
    seconds: float
    mebibytes: float
    start_seconds: float
    size: int | None

    @property
    def rate(self) -> float:
        return self.kept / self.seconds


def run_mlflow(program: Path, posts: Sequence[Post]) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        with servers.mlflow(program, file := Path(folder, "mlflow.db")) as server:
            sent, peak = send(server.port, posts, seconds=30), server.peak_mebibytes()
            server.kill()
        with closing(sqlite3.connect(file)) as database:
            (kept,) = database.execute("SELECT count(*) FROM trace_info").fetchone()
        return Run(sent.traces, kept, sent.seconds, peak, server.start_seconds, file.stat().st_size)


def run_tidegauge(sending: Callable[[int], Sent], url: str = "", *, by_grpc: bool = False) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        file, grpc_port = Path(folder, "tidegauge.db"), servers.free_port() if by_grpc else 0
        with servers.tidegauge(database := url or str(file), grpc_port) as server:
            sent, replied = sending(grpc_port or server.port), time.monotonic()
            servers.wait_for_index(database)
            seconds = sent.seconds + time.monotonic() - replied
            server.get("/metrics")  # What a scrape loads counts toward the memory.
            peak = server.peak_mebibytes()
            server.kill()
        with servers.tidegauge(database) as again:
            kept = again.assessed()
        size = None if url else file.stat().st_size
    return Run(sent.traces, kept, seconds, peak, server.start_seconds, size)


def show(name: str, run: Run, baseline: Run | None = None) -> Run:
    times = f"{run.rate / baseline.rate:.1f}" if baseline else "–"
    disk = f"{run.size / run.kept:,.0f}" if run.size else "–"
    print(
        f"| {name} | {run.kept:,} of {run.acknowledged:,} | {run.rate:,.0f} | {times}"
        f" | {run.mebibytes:.0f} | {disk} | {run.start_seconds:.1f} |",
        flush=True,
    )
    return run


def compare(name: str, batches: list[Post], mlflow: Path | None) -> Run | None:
    """Returns MLflow's run."""
    size = sum(len(post.body) for post in batches) / (BATCH * len(batches))
    print(f"| **{name}, {size / 1000:.0f} KB a trace** {'| ' * (len(HEADINGS) - 1)}|")
    baseline = show("MLflow, SQLite", run_mlflow(mlflow, batches)) if mlflow else None
    show("OTLP batches, SQLite", run_tidegauge(partial(send, posts=batches)), baseline)
    by_grpc = run_tidegauge(partial(send_by_grpc, posts=batches), by_grpc=True)
    show("The same over gRPC", by_grpc, baseline)
    return baseline


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--mlflow", type=Path, help="its program, in an environment of its own")
    parser.add_argument("--postgres", help="the URL of an empty database")
    parser.add_argument("--data", type=Path, help="the folder of rag_mtrag.jsonl, for real sizes")
    parser.add_argument("--traces", type=int, default=600 * BATCH)
    given = parser.parse_args()
    print(f"| {' | '.join(HEADINGS)} |\n{'|---' * len(HEADINGS)}|")
    batches = list(Simulated().batches(given.traces))
    baseline = compare("Simulated RAG", batches, given.mlflow)
    singles = partial(send, posts=list(Simulated().singles(given.traces // 2)), connections=32)
    show("Single native posts, SQLite", run_tidegauge(singles), baseline)
    if given.postgres:
        run = run_tidegauge(partial(send, posts=batches), given.postgres)
        show("OTLP batches, PostgreSQL", run, baseline)
    if given.data:
        compare("MTRAG's texts", list(RealRag(given.data).batches(given.traces // 4)), given.mlflow)
        compare("Recorded agent runs", list(agent_runs(given.traces // 4)), given.mlflow)


if __name__ == "__main__":
    main()
