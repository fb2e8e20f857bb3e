"""How long `tidegauge run` takes, from start to exit, beside the time that its target alone needs.

python -m benchmarks.suite_run
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks.servers import tidegauge

CASES, SECONDS, CONCURRENCY, ROUNDS = 500, 0.1, 16, 3
IDEAL = CASES * SECONDS / CONCURRENCY


class SlowApp(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        time.sleep(SECONDS)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"The limit for {asked['case']} is 750 CNY.".encode())

    def log_message(self, *_: object) -> None:
        pass


class Listener(ThreadingHTTPServer):
    request_queue_size = 128


def seconds_of_run(suite: Path, target: str, version: int, where: list[str]) -> float:
    command = [sys.executable, "-m", "tidegauge", "run", "--app", "desk", "--suite", str(suite)]
    command += ["--version", str(version), "--target", target, "--concurrency", str(CONCURRENCY)]
    began = time.monotonic()
    ended = subprocess.run([*command, *where], capture_output=True, text=True, timeout=120)
    if f"PASS: {CASES} passed" not in ended.stdout:
        raise SystemExit(ended.stdout + ended.stderr)
    return time.monotonic() - began


def main() -> None:
    cases = (
        {"case": f"city-{n}", "input": f"The limit in city {n}?", "expected": {"contains": "750"}}
        for n in range(CASES)
    )
    print(f"{CASES} cases of {SECONDS} s, {CONCURRENCY} at once: ideally {IDEAL:.2f} s")
    with (
        tempfile.TemporaryDirectory() as folder,
        Listener(("127.0.0.1", 0), SlowApp) as app,
        tidegauge(f"{folder}/served.db") as service,
    ):
        threading.Thread(target=app.serve_forever, daemon=True).start()
        suite, target = Path(folder, "hotels.jsonl"), f"http://127.0.0.1:{app.server_port}"
        suite.write_text("\n".join(map(json.dumps, cases)))
        places = {"--url": f"http://127.0.0.1:{service.port}", "--database": f"{folder}/own.db"}
        medians = []
        for flag, place in places.items():
            times = [seconds_of_run(suite, target, n, [flag, place]) for n in range(ROUNDS)]
            medians.append(median := statistics.median(times))
            print(
                f"{flag:11}{median:.2f} s ({min(times):.2f} to {max(times):.2f}),"
                f" {median / IDEAL:.2f} times the ideal; load {os.getloadavg()[0]:.1f}"
            )
        app.shutdown()
    if max(medians) > 2 * IDEAL:
        raise SystemExit("over twice the ideal time")


if __name__ == "__main__":
    main()
