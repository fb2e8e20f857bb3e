"""Whether ingest, a scrape and the app page keep their speed as the store grows.

    python benchmarks/growth.py [--sizes 100000 1000000] [--postgres URL]

Fifty simulated apps share the traces. Times are medians, and the slowest under load.
"""

import argparse
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import servers
from load import APP, Simulated, send

APPS = 50
MEASURED = 20_000


def seconds_for(server: servers.Server, path: str) -> float:
    began = time.perf_counter()
    server.get(path)
    return time.perf_counter() - began


def at_rest(server: servers.Server, path: str) -> float:
    return statistics.median(seconds_for(server, path) for _ in range(15))


def under_load(server: servers.Server, simulated: Simulated, path: str) -> list[float]:
    posts, times = list(simulated.batches(MEASURED, APPS)), []
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(send, server.port, posts)
        while time.sleep(0.5) or not sending.done():
            times.append(seconds_for(server, path))
        sending.result()
    return times


def measure(server: servers.Server, simulated: Simulated, size: int) -> None:
    send(server.port, simulated.batches(size - server.assessed(), APPS), seconds=3600)
    stored = server.assessed()
    scrape, page = at_rest(server, "/metrics"), at_rest(server, f"/apps/{APP}")
    ingest = send(server.port, list(simulated.batches(MEASURED, APPS)))
    busy = under_load(server, simulated, "/metrics")
    print(
        f"| {stored:,} | {ingest.rate:,.0f} | {scrape:.2f} | {page:.3f}"
        f" | {statistics.median(busy):.2f}, {max(busy):.2f} | {server.peak_mebibytes():.0f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--postgres", help="the URL of an empty database")
    given, simulated = parser.parse_args(), Simulated()
    print(
        "| Stored | Traces a second | Scrape, s | App page, s | Scrape under load, s | Peak MiB |"
    )
    print("|---|---|---|---|---|---|")
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.tidegauge(given.postgres or f"{folder}/growth.db") as server,
    ):
        for size in given.sizes:
            measure(server, simulated, size)


if __name__ == "__main__":
    main()
