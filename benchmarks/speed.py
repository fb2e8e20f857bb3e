"""Ingest speed, memory, disk and start-up, back to back with MLflow on the same load.

    python benchmarks/speed.py [--mlflow PROGRAM] [--postgres URL]

Each server is killed at its last reply, and only what its database then holds is counted. For
Tidegauge that is the requests in its gauges, which have been assessed. Linux only.
"""

import argparse
import sqlite3
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import servers
from load import BATCH, Post, Simulated, send


class Run(NamedTuple):
    name: str
    acknowledged: int
    kept: int
    seconds: float
    mebibytes: float
    start_seconds: float
    file: Path | None

    @property
    def rate(self) -> float:
        return self.kept / self.seconds


def run_mlflow(program: Path, file: Path, posts: Sequence[Post]) -> Run:
    with servers.mlflow(program, file) as server:
        sent, peak = send(server.port, posts, seconds=30), server.peak_mebibytes()
        server.kill()
    with closing(sqlite3.connect(file)) as database:
        (kept,) = database.execute("SELECT count(*) FROM trace_info").fetchone()
    return Run("MLflow, SQLite", sent.traces, kept, sent.seconds, peak, server.start_seconds, file)


def run_tidegauge(name: str, database: Path | str, posts: Sequence[Post], connections: int) -> Run:
    with servers.tidegauge(str(database)) as server:
        sent, peak = send(server.port, posts, connections), server.peak_mebibytes()
        server.kill()
    with servers.tidegauge(str(database)) as again:
        kept = again.assessed()
    file = database if isinstance(database, Path) else None
    return Run(name, sent.traces, kept, sent.seconds, peak, server.start_seconds, file)


def show(run: Run, baseline: Run | None) -> Run:
    times = f"{run.rate / baseline.rate:.1f}" if baseline else "–"
    disk = f"{run.file.stat().st_size / run.kept:,.0f}" if run.file else "–"
    print(
        f"| {run.name} | {run.kept:,} of {run.acknowledged:,} | {run.rate:,.0f} | {times}"
        f" | {run.mebibytes:.0f} | {disk} | {run.start_seconds:.1f} |",
        flush=True,
    )
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--mlflow", type=Path, help="its program, in an environment of its own")
    parser.add_argument("--postgres", help="the URL of an empty database")
    parser.add_argument("--traces", type=int, default=400 * BATCH)
    given = parser.parse_args()
    batches = list(Simulated().batches(given.traces))
    singles = list(Simulated().singles(given.traces // 2))
    print("| Run | Kept | Traces a second | × MLflow | Peak MiB | Bytes a trace | Start, s |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder, baseline = Path(scratch), None
        if given.mlflow:
            baseline = show(run_mlflow(given.mlflow, folder / "mlflow.db", batches), None)
        show(run_tidegauge("OTLP batches, SQLite", folder / "a.db", batches, 4), baseline)
        if given.postgres:
            show(run_tidegauge("OTLP batches, PostgreSQL", given.postgres, batches, 4), baseline)
        show(run_tidegauge("Single native posts, SQLite", folder / "b.db", singles, 32), baseline)


if __name__ == "__main__":
    main()
