"""How quickly, and in how much memory, bodies past the limits are refused.

python benchmarks/refusals.py
"""

import gzip
import tempfile
import time

import httpx
import servers

MIB = 2**20
BODIES = {
    "4 GiB of zeros": gzip.compress(bytes(MIB)) * 4096,
    "Arrays nested 2 million deep": gzip.compress(b"[" * 2 * MIB),
    "Objects nested 2 million deep": gzip.compress(b'{"a":' * 2 * MIB),
    "Arrays nested 60 million deep": gzip.compress(b"[" * 60 * MIB),
    "20 million empty objects": gzip.compress(b'{"resourceSpans":[' + b"{}," * 20 * MIB + b"{}]}"),
}
PATHS = ("/v1/traces", "/api/v1/traces", "/api/v1/feedback", "/api/v1/gate")


def main() -> None:
    print("| Body | Statuses | Slowest, s | Peak MiB |\n|---|---|---|---|")
    headers = {"content-type": "application/json", "content-encoding": "gzip"}
    for name, body in BODIES.items():
        with (
            tempfile.TemporaryDirectory() as folder,
            servers.tidegauge(f"{folder}/refusals.db") as server,
            httpx.Client(base_url=f"http://127.0.0.1:{server.port}", timeout=60) as http,
        ):
            statuses, slowest = set(), 0.0
            for path in PATHS:
                began = time.perf_counter()
                statuses.add(http.post(path, content=body, headers=headers).status_code)
                slowest = max(slowest, time.perf_counter() - began)
            listed = ", ".join(map(str, sorted(statuses)))
            print(f"| {name} | {listed} | {slowest:.2f} | {server.peak_mebibytes():.0f} |")


if __name__ == "__main__":
    main()
