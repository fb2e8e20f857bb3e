"""Whether ingest, a scrape and the app page keep their speed as the store grows.

    python benchmarks/growth.py [--sizes 100000 1000000]

Fifty simulated apps share the traces. There is a service for each size, and they are measured in
turns, so that a machine whose speed wanders treats them alike. Figures are medians.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import median

import servers
from load import APP, Simulated, send

APPS = 50
ROUNDS = 5
MEASURED = 5_000


def seconds_for(server: servers.Server, path: str) -> float:
    began = time.perf_counter()
    server.get(path)
    return time.perf_counter() - began


def scrapes_under_load(server: servers.Server, simulated: Simulated) -> list[float]:
    posts, times = list(simulated.batches(4 * MEASURED, APPS)), []
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(send, server.port, posts)
        while time.sleep(0.5) or not sending.done():
            times.append(seconds_for(server, "/metrics"))
        sending.result()
    return times


def measure(stores: dict[int, servers.Server], simulated: Simulated) -> None:
    rounds = defaultdict(list)
    for _ in range(ROUNDS):
        for size, server in stores.items():
            times = [seconds_for(server, path) for path in ("/metrics", f"/apps/{APP}")]
            ingest = send(server.port, list(simulated.batches(MEASURED, APPS)))
            rounds[size].append((ingest.rate, *times))
    print(
        "| Stored | Traces a second | Scrape, s | App page, s | Slowest scrape under load, s",
        end="",
    )
    print(" | Peak MiB |\n|---|---|---|---|---|---|")
    for size, server in stores.items():
        rate, scrape, page = map(median, zip(*rounds[size], strict=True))
        slowest = max(scrapes_under_load(server, simulated))
        print(
            f"| {size:,} | {rate:,.0f} | {scrape:.2f} | {page:.3f} | {slowest:.2f}"
            f" | {server.peak_mebibytes():.0f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    sizes, simulated, stores = parser.parse_args().sizes, Simulated(), {}
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        for size in sorted(sizes):
            stores[size] = stack.enter_context(servers.tidegauge(f"{folder}/{size}.db"))
            send(stores[size].port, simulated.batches(size, APPS), seconds=3600)
            if (assessed := stores[size].assessed()) != size:
                raise SystemExit(f"{size:,} traces were sent, and {assessed:,} are counted")
        measure(stores, simulated)


if __name__ == "__main__":
    main()
