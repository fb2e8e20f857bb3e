"""How much of an agent's real failures its own traces reveal.

    python benchmarks/agent_runs.py DATA_FOLDER

Each row of `agent_tau_airline_gpt4o.jsonl` has `id`, `messages`, and the environment's `reward`.
"""

import json
import sys
from pathlib import Path

from tidegauge.attribution.assess import assess
from tidegauge.clock import EPOCH
from tidegauge.config import AppSettings, Settings
from tidegauge.stats.rate import proportion
from tidegauge.traces.native import read_trace
from tidegauge.wording import in_full


def main(folder: Path) -> None:
    lines = (folder / "agent_tau_airline_gpt4o.jsonl").read_text(encoding="utf-8").splitlines()
    flagged: dict[bool, list[bool]] = {False: [], True: []}
    reported = shown = 0
    for run in map(json.loads, lines):
        sent = {"app": "airline", "messages": run["messages"]}
        trace, _ = read_trace(sent, run["id"], EPOCH, Settings())
        results = [each["content"] or "" for each in run["messages"] if each["role"] == "tool"]
        reported += sum(result.startswith("Error") for result in results)
        shown += sum(step.layer == "tool" and bool(step.error) for step in trace.steps)
        failure = assess(trace, AppSettings()).pattern.first_failure
        flagged[run["reward"] == 1].append(failure is not None)
    print(f"{len(lines)} runs; {reported} tool errors in the data, {shown} shown")
    for succeeded, runs in flagged.items():
        kind = "succeeded" if succeeded else "failed"
        print(f"runs that {kind} and fail a check: {in_full(proportion(sum(runs), len(runs)))}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
