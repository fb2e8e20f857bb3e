"""How long a single post waits while the service is half busy, scraped and looked at.

    python benchmarks/latency.py [--seconds 60]

Full load is measured first. Half of it is then sent on a fixed schedule, once as batches with 20
single posts a second beside them, and once as single posts alone. A post's time runs from when it
was due, so a service that falls behind cannot hide it by slowing its senders.
"""

import argparse
import http.client
import itertools
import tempfile
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import median, quantiles

import servers
from load import APP, BATCH, Post, Simulated, send

PAGES = ("/", f"/apps/{APP}", f"/traces?app={APP}", "/alerts")
PROBES = 20


def on_schedule(port: int, posts: Sequence[Post], seconds: float, connections: int) -> list[float]:
    """Spread evenly over the time. A post with no body is a GET."""
    started, waiting = time.monotonic(), iter(list(enumerate(posts)))

    def post_all(_number: int) -> list[float]:
        times, connection = [], http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        for number, (path, content_type, body, _) in waiting:
            due = started + number * seconds / len(posts)
            time.sleep(max(due - time.monotonic(), 0))
            connection.request(
                "POST" if body else "GET", path, body, {"Content-Type": content_type}
            )
            reply = connection.getresponse()
            if (said := reply.read()) and reply.status != 200:
                raise SystemExit(f"{path} answered {reply.status}: {said[:200]!r}")
            times.append((time.monotonic() - due) * 1000)
        return times

    with ThreadPoolExecutor(connections) as pool:
        return list(itertools.chain(*pool.map(post_all, range(connections))))


def gets(paths: Iterable[str], count: int) -> list[Post]:
    return [Post(path, "", b"", 0) for path in itertools.islice(itertools.cycle(paths), count)]


def measure(name: str, is_batched: bool, seconds: int) -> None:
    simulated = Simulated()
    make, connections = (simulated.batches, 4) if is_batched else (simulated.singles, 32)
    with tempfile.TemporaryDirectory() as folder, servers.tidegauge(f"{folder}/a.db") as server:
        rate = send(server.port, list(make(200 * BATCH)), connections).rate / 2
        load = list(make(int(rate * seconds)))
        streams = [
            (list(simulated.singles(PROBES * seconds)), 8) if is_batched else (load, 64),
            (gets(["/metrics"], seconds // 15), 1),
            (gets(PAGES, seconds), 2),
            *([(load, connections)] if is_batched else []),
        ]
        with ThreadPoolExecutor(len(streams)) as pool:
            sending = [pool.submit(on_schedule, server.port, p, seconds, n) for p, n in streams]
            singles, scrapes, pages, *_ = (each.result() for each in sending)
        figures = median(singles), quantiles(singles, n=100)[-1], max(singles), max(scrapes)
        shown = (f"{each:,.0f} |" for each in (rate, *figures, max(pages), server.peak_mebibytes()))
        print(f"| {name} |", *shown, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seconds", type=int, default=60)
    seconds = parser.parse_args().seconds
    print("| Load | Traces a second | Single post: median, ms | 99th percentile | Slowest", end="")
    print(f" | Slowest scrape | Slowest page | Peak MiB |\n{'|---' * 8}|")
    measure("OTLP batches", True, seconds)
    measure("Single posts", False, seconds)


if __name__ == "__main__":
    main()
