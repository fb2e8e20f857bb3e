"""Ingest speed, memory, disk and start-up, beside MLflow on the same load.

    python benchmarks/speed.py [--mlflow PROGRAM] [--postgres URL] [--data FOLDER]

Each run has a new MLflow beside it. The two take turns of some seconds, so that a machine whose
speed wanders treats them alike. A turn's clock stops when the last reply has come and every trace
is in the search index. At the end each server is killed, and only what its database holds is
counted. For Tidegauge that is the requests in its gauges, which have been assessed. Linux only.
"""

import argparse
import sqlite3
import tempfile
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import servers
from load import BATCH, Post, Sent, Simulated, send, send_by_grpc
from real_load import RealRag, agent_runs

from tidegauge.lockstep import together

HEADINGS = (
    *("Run", "Kept", "Traces a second", "MLflow's", "× MLflow"),
    *("Peak MiB", "Bytes a trace", "Start, s"),
)
# More would count against Tidegauge, whose cores are half idle as a turn starts and ends.
TURNS = 4
MLFLOWS_TURN = 12  # Batches.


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


Turns = Generator[None, None, Run]  # It yields once it has started, and after each turn.


def run_mlflow(program: Path, batches: Sequence[Post]) -> Turns:
    traces = seconds = 0
    with tempfile.TemporaryDirectory() as folder:
        with servers.mlflow(program, file := Path(folder, "mlflow.db")) as server:
            yield
            for some in _in_turns(batches[: TURNS * MLFLOWS_TURN]):
                sent = send(server.port, some)
                traces, seconds = traces + sent.traces, seconds + sent.seconds
                yield
            peak = server.peak_mebibytes()
            server.kill()
        with closing(sqlite3.connect(file)) as database:
            (kept,) = database.execute("SELECT count(*) FROM trace_info").fetchone()
        return Run(traces, kept, seconds, peak, server.start_seconds, file.stat().st_size)


def run_tidegauge(
    posts: Sequence[Post], sending: Callable[..., Sent] = send, url: str = ""
) -> Turns:
    traces = seconds = 0
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "tidegauge.db")
        grpc_port = servers.free_port() if sending is send_by_grpc else 0
        with servers.tidegauge(database := url or str(file), grpc_port) as server:
            yield
            for some in _in_turns(posts):
                began = time.monotonic()
                traces += sending(grpc_port or server.port, some).traces
                servers.wait_for_index(database)
                seconds += time.monotonic() - began
                yield
            server.get("/metrics")  # What a scrape loads counts toward the memory.
            peak = server.peak_mebibytes()
            server.kill()
        with servers.tidegauge(database) as again:
            kept = again.assessed()
        size = None if url else file.stat().st_size
    return Run(traces, kept, seconds, peak, server.start_seconds, size)


def _in_turns(posts: Sequence[Post]) -> list[Sequence[Post]]:
    edges = [len(posts) * turn // TURNS for turn in range(TURNS + 1)]
    return [posts[start:end] for start, end in pairwise(edges)]


def show(name: str, run: Run, baseline: Run | None = None) -> None:
    beside = f"{baseline.rate:.0f} | {run.rate / baseline.rate:.1f}" if baseline else "– | –"
    disk = f"{run.size / run.kept:,.0f}" if run.size else "–"
    print(
        f"| {name} | {run.kept:,} of {run.acknowledged:,} | {run.rate:,.0f} | {beside}"
        f" | {run.mebibytes:.0f} | {disk} | {run.start_seconds:.1f} |",
        flush=True,
    )


def compare(load: str, batches: list[Post], mlflow: Path | None, more: dict[str, Turns]) -> None:
    """MLflow is always sent the batches, which is its quickest way."""
    size = sum(len(post.body) for post in batches) / (BATCH * len(batches))
    print(f"| **{load}, {size / 1000:.0f} KB a trace** {'| ' * (len(HEADINGS) - 1)}|")
    runs = {
        "OTLP batches, SQLite": run_tidegauge(batches),
        "The same over gRPC": run_tidegauge(batches, send_by_grpc),
    }
    for name, turns in (runs | more).items():
        *theirs, ours = together([run_mlflow(mlflow, batches), turns] if mlflow else [turns])
        show(name, ours, *theirs)
    if theirs:
        show("MLflow, SQLite", *theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--mlflow", type=Path, help="its program, in an environment of its own")
    parser.add_argument("--postgres", help="the URL of an empty database")
    parser.add_argument("--data", type=Path, help="the folder of rag_mtrag.jsonl, for real sizes")
    parser.add_argument("--traces", type=int, default=600 * BATCH)
    given = parser.parse_args()
    print(f"| {' | '.join(HEADINGS)} |\n{'|---' * len(HEADINGS)}|")
    batches = list(Simulated().batches(given.traces))
    singles = list(Simulated().singles(given.traces // 2))
    more = {"Single native posts, SQLite": run_tidegauge(singles, partial(send, connections=32))}
    if given.postgres:
        more["OTLP batches, PostgreSQL"] = run_tidegauge(batches, url=given.postgres)
    compare("Simulated RAG", batches, given.mlflow, more)
    if given.data:
        fewer = given.traces // 4
        compare("MTRAG's texts", list(RealRag(given.data).batches(fewer)), given.mlflow, {})
        compare("Recorded agent runs", list(agent_runs(fewer)), given.mlflow, {})


if __name__ == "__main__":
    main()
