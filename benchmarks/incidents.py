"""Whether an incident that raises nothing gives one alert, soon, and for the right layer.

    python benchmarks/incidents.py DATA_FOLDER [--seeds N]

Five hours of MTRAG's questions, passages and answers, at 12 requests a minute, go through
`tidegauge import` and `tidegauge serve`. In the last 40 minutes, 35% of the requests are affected.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

import httpx
import servers
from signs import Json, another, mtrag, rated, rows_of

COMMAND = (sys.executable, "-m", "tidegauge")
EACH_MINUTE, MINUTES, INCIDENT, AFFECTED, IN_TIME = 12, 300, 40, 0.35, 20
ABSTENTION = "I'm sorry, but the documents do not contain an answer to that question."
LAYERS = {
    "wrong passages": "retrieval",
    "wrong passages, and the model abstains": "retrieval",
    "invented answers": "generation",
    "a change of topics": None,
}


def requests(rows: list[Json], incident: str, rng: Random) -> Callable[[bool], Json]:
    """Makes one request, during the incident or before it."""
    faithful, unfaithful = rated(rows, 4, 4), rated(rows, 1, 2)
    collections = sorted({row["collection"] for row in rows})
    new_topics = rng.sample(collections, len(collections) // 2)

    def make(is_during: bool) -> Json:
        if incident == "a change of topics":
            pool = [each for each in faithful if (each[0]["collection"] in new_topics) == is_during]
            return mtrag(*rng.choice(pool))
        row, answer = rng.choice(faithful)
        if not (is_during and rng.random() < AFFECTED):
            return mtrag(row, answer)
        if incident == "invented answers":
            return mtrag(*rng.choice(unfaithful))
        return mtrag(row, ABSTENTION if "abstains" in incident else answer, another(row, rows, rng))

    return make


def history(rows: list[Json], incident: str, seed: int, onset: datetime) -> Iterator[Json]:
    make = requests(rows, incident, Random(seed))
    for number in range(MINUTES * EACH_MINUTE):
        ended = onset + timedelta(minutes=number / EACH_MINUTE - MINUTES + INCIDENT)
        yield make(ended >= onset) | {"app": f"{incident} {seed}", "time": ended.isoformat()}


def alerts_after(traces: Iterator[Json], apps: list[str]) -> list[Json]:
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "traces.jsonl").open("w") as file:
            file.writelines(f"{json.dumps(trace)}\n" for trace in traces)
        database = f"sqlite:///{folder}/incidents.db"
        command = [*COMMAND, "import", f"{folder}/traces.jsonl", "--database", database]
        subprocess.run(command, check=True, capture_output=True)
        with (
            servers.tidegauge(database) as server,
            httpx.Client(base_url=f"http://127.0.0.1:{server.port}/api/v1") as http,
        ):
            for app in apps:
                wait_until_watched(http, app)
            return http.get("alerts", params={"kind": "drift"}).json()["alerts"]


def wait_until_watched(http: httpx.Client, app: str) -> None:
    for _ in range(120):
        series = http.get("drift", params={"app": app}).json()["series"]
        if any(each["state"] == "watching" for each in series):
            return
        time.sleep(0.5)
    raise TimeoutError(f"{app} is not being watched")


def measure(folder: Path, seeds: int = 3) -> bool:
    rows = [row for row in rows_of(folder, "rag_mtrag") if row["passages"]]
    met = []
    for incident, layer in LAYERS.items():
        onset = datetime.now(UTC) - timedelta(minutes=INCIDENT)
        apps = [f"{incident} {seed}" for seed in range(seeds)]
        traces = (trace for seed in range(seeds) for trace in history(rows, incident, seed, onset))
        alerts, told = alerts_after(traces, apps), []
        for app in apps:
            own = [each for each in alerts if each["app"] == app]
            delays = [
                (datetime.fromisoformat(a["fired_at"]) - onset).total_seconds() / 60 for a in own
            ]
            is_right = [each["layer"] for each in own] == ([layer] if layer else [])
            met.append(is_right and all(0 <= delay <= IN_TIME for delay in delays))
            said = [f"{a['layer']} after {d:.0f} min" for a, d in zip(own, delays, strict=True)]
            told.append((" and ".join(said) or "no alert") + ("" if met[-1] else " (MISSED)"))
        print(f"{incident}: {'; '.join(told)}")
    return all(met)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    sys.exit(0 if measure(**vars(parser.parse_args())) else 1)
