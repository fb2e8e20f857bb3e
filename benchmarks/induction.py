"""Metric induction with no language model: on public data, and on noise.

python benchmarks/induction.py DATA_FOLDER
"""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
from damage import DAMAGE, HARMLESS

from tidegauge.errors import InputError
from tidegauge.judges.induction.candidate import Example
from tidegauge.judges.induction.labelled import Labelled, Labels
from tidegauge.judges.induction.metric import Metric
from tidegauge.judges.induction.pipeline import SIGNIFICANCE, Brief, induce
from tidegauge.judges.induction.regression import Table, kendall, p_value

SIMPLIFY = "Simplify a complex sentence, keeping its meaning"
COMPLETE = "Suggest a code completion that the programmer will accept"
ASSIST = "Resolve an airline customer's request with tools, following the policy"
RESAMPLES = 1000


def rows_of(folder: Path, name: str) -> list[dict]:
    return [json.loads(line) for line in (folder / f"{name}.jsonl").read_text().splitlines()]


def predict(train: list[Labelled], test: list[Labelled], task: str) -> np.ndarray:
    metric = induce(Labels(train), Brief(task)).metric
    return np.array(metric.score([row.example for row in test]), float)


def with_interval(measure: Callable[[np.ndarray], float], groups: list) -> str:
    """The measure of all rows, and its 95% interval from resampling whole groups."""
    numbers, rng = np.unique(groups, return_inverse=True)[1], np.random.default_rng(0)
    members = [np.flatnonzero(numbers == each) for each in range(numbers.max() + 1)]
    draws = rng.integers(len(members), size=(RESAMPLES, len(members)))
    found = [measure(np.concatenate([members[each] for each in draw])) for draw in draws]
    return "{:.3f} ({:.2f} to {:.2f})".format(
        measure(np.arange(len(groups))), *np.quantile(found, [0.025, 0.975])
    )


def train_and_test(name: str, rows: list[tuple[str, Labelled]], task: str) -> None:
    train, test = ([row for split, row in rows if split == each] for each in ("train", "test"))
    labels, started = np.array([row.label for row in test]), time.perf_counter()
    scores = predict(train, test, task)
    took = time.perf_counter() - started
    tau = with_interval(lambda at: kendall(scores[at], labels[at]), [row.group for row in test])
    print(f"{name}: tau {tau} from {len(train)} labels, in {took:.1f} s")
    for size in (10, 20, 40, 80, 160):
        taus = []
        for seed in range(20):
            drawn = np.random.default_rng(seed).choice(len(train), size, replace=False)
            try:
                taus.append(kendall(predict([train[at] for at in drawn], test, task), labels))
            except InputError:  # The labels were all the same.
                continue
        print(
            f"  {size:4} labels: mean {np.mean(taus):.2f}, sd {np.std(taus):.2f}, {len(taus)} draws"
        )


def damage(rows: list[tuple[str, Labelled]], task: str) -> None:
    """The test rows, edited, under the metric as induced and under the same one without guards."""
    train, test = ([row for split, row in rows if split == each] for each in ("train", "test"))
    guarded = induce(Labels(train), Brief(task)).metric
    metrics, examples = (
        (Metric(replace(guarded.saved, guards=())), guarded),
        [r.example for r in test],
    )
    before = np.array([each.score(examples) for each in metrics])

    def changes(edit: Callable[[str, Random], str]) -> np.ndarray:
        rng = Random(0)
        edited = [replace(each, output=edit(each.output, rng)) for each in examples]
        return np.array([each.score(edited) for each in metrics]) - before

    lower = {name: (changes(edit) < -1e-9).mean(axis=1) for name, edit in DAMAGE.items()}
    print(f"| Of {len(test)} outputs, score lower | Without guards | With |\n|---|---|---|")
    for name, shares in (lower | {"all": np.mean(list(lower.values()), axis=0)}).items():
        print("| {} | {:.0%} | {:.0%} |".format(name, *shares))
    shifts = np.hstack([np.abs(changes(edit)) for edit in HARMLESS.values()]).mean(axis=1)
    print("| Stability | {:.4f} | {:.4f} |".format(*1 - shifts))
    taus = (kendall(scores, np.array([row.label for row in test])) for scores in before)
    print("| tau | {:.3f} | {:.3f} |".format(*taus))
    print(f"{sum(bool(each.guards) for each in guarded.explain(examples))} take a penalty unedited")


def agent_run(run: dict) -> Labelled:
    """The first request and the last reply, with counts that any agent's log gives."""
    texts = [(each["role"], each.get("content") or "") for each in run["messages"]]
    calls = [call["name"] for each in run["messages"] for call in each.get("tool_calls") or ()]
    calls += [text.split('"')[3] for _, text in texts if text.startswith('Action:\n{"name"')]
    replies = [
        text for role, text in texts if role == "assistant" and not text.startswith("Action:")
    ]
    scores = {
        "turns": len(texts),
        "tool_calls": len(calls),
        "writes": sum(name.startswith(("book", "cancel", "update", "send")) for name in calls),
        "tool_errors": sum(
            text.removeprefix("API output: ").startswith("Error") for _, text in texts
        ),
        "handed_over": float("transfer_to_human_agents" in calls),
    }
    last = next(filter(None, reversed(replies)), "")
    return Labelled(Example(texts[0][1], last, scores=scores), run["reward"], run["group"])


def agents(folder: Path, name: str) -> None:
    """Five folds of whole tasks, so each run is scored by a metric that never saw its task."""
    rows = [agent_run(run) for run in rows_of(folder, name)]
    tasks, rewards = np.array([row.group for row in rows]), np.array([row.label for row in rows])
    folds, scores = np.unique(tasks, return_inverse=True)[1] % 5, np.zeros(len(rows))
    for fold in range(5):
        train, test = (
            [r for r, f in zip(rows, folds, strict=True) if (f == fold) == x] for x in (False, True)
        )
        scores[folds == fold] = predict(train, test, ASSIST)
    tau = with_interval(lambda at: kendall(scores[at], rewards[at]), list(tasks))
    runs = [tasks == task for task in np.unique(tasks)]
    chance = np.array([rewards[each].mean() for each in runs])
    picked = np.array([rewards[each][scores[each] == scores[each].max()].mean() for each in runs])
    gain = with_interval(lambda at: (picked - chance)[at].mean(), list(range(len(runs))))
    print(f"{name}: {len(rows)} runs of {len(runs)} tasks; tau {tau}")
    print(
        f"  a random run succeeds {chance.mean():.3f}, the top-scored {picked.mean():.3f}: {gain}"
    )


def claims(real_columns: int) -> float:
    """How often 80 labels and 47 columns are called significant."""
    rng, found = np.random.default_rng(real_columns), []
    for _ in range(1000):
        labels, scores = rng.standard_normal(80), rng.standard_normal((80, 47))
        scores[:, :real_columns] = 0.5 * labels[:, None] + 0.75**0.5 * scores[:, :real_columns]
        found.append(p_value(Table(scores, labels, np.arange(80), np.zeros(47, bool)), rng))
    return float(np.mean(np.array(found) <= SIGNIFICANCE))


def main(folder: Path) -> None:
    simple = [
        (
            r["split"],
            Labelled(
                Example(r["input"], r["output"], tuple(r["references"])), r["score"], r["group"]
            ),
        )
        for r in rows_of(folder, "metrics_simpeval")
    ]
    damage(simple, SIMPLIFY)
    train_and_test("SimpEval", simple, SIMPLIFY)
    code = [
        (
            r["split"],
            Labelled(
                Example(r["prefix"], r["output"], scores=r["scores"]), r["accepted"], r["group"]
            ),
        )
        for r in rows_of(folder, "metrics_realhumaneval")
    ]
    train_and_test("RealHumanEval", code, COMPLETE)
    for name in ("agent_tau_airline_gpt4o", "agent_tau_airline_qwen"):
        agents(folder, name)
    print(f"significant on noise: {claims(0):.1%}; with three columns at r = 0.5: {claims(3):.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
