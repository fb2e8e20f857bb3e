"""Whether a metric marks down outputs that were made worse, and ignores harmless edits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random

from tidegauge.judges.induction.candidate import Example
from tidegauge.judges.induction.generation import read_written
from tidegauge.judges.induction.metric import Metric
from tidegauge.judges.llm import Model, in_parallel, object_schema, prompt
from tidegauge.judges.rubrics import AS_DATA
from tidegauge.stats.rate import Rate, proportion

_ROWS, _ROWS_WITH_A_MODEL = 40, 10
_DEGRADE = (
    "Rewrite the output so that it does this task clearly worse, at the same length: {task}\n\n"
    '{as_data}\n\nReply with only this JSON: {{"worse": "…"}}'
)
_HARMLESS: tuple[Callable[[str], str], ...] = (
    lambda text: f"{text.rstrip()}\n\n",
    lambda text: text.replace(". ", ".  ").replace("'", "’").replace('"', "”") + " ",
    lambda text: text[:1].swapcase() + text[1:],
)


@dataclass(frozen=True)
class Robustness:
    """Undefined where every score is precomputed, since an edited output has none."""

    sensitivity: Rate
    stability: float | None
    degraded_by: str


def calls_for(rows: int, judges: int) -> int:
    return min(rows, _ROWS_WITH_A_MODEL) * (1 + 3 * judges)


def robustness(metric: Metric, examples: Sequence[Example], model: Model | None) -> Robustness:
    if all(term.source == "precomputed" for term in metric.saved.metrics):
        return Robustness(Rate(0, 0), None, "nothing")
    rng = Random(0)
    chosen = rng.sample(examples, min(len(examples), _ROWS_WITH_A_MODEL if model else _ROWS))
    if model:
        worse = _written(model, metric.saved.task, chosen)
    else:
        worse = [_spoiled(each.output, turn, examples, rng) for turn, each in enumerate(chosen)]
    same = [_HARMLESS[turn % len(_HARMLESS)](each.output) for turn, each in enumerate(chosen)]
    before = metric.score(chosen)

    def changes(outputs: Sequence[str]) -> list[float]:
        edited = [replace(e, output=output) for e, output in zip(chosen, outputs, strict=True)]
        rows = zip(before, metric.score(edited), edited, chosen, strict=True)
        return [
            new - old for old, new, a, b in rows if old is not None and new is not None and a != b
        ]

    drops, shifts = changes(worse), changes(same)
    return Robustness(
        proportion(sum(change < -1e-9 for change in drops), len(drops)),
        1 - sum(map(abs, shifts)) / len(shifts) if shifts else None,
        model.name if model else "cutting, shuffling, repeating and swapping",
    )


def _written(model: Model, task: str, examples: Sequence[Example]) -> list[str]:
    """Where the model's reply cannot be read, the output is left as it is, and does not count."""
    asking = _DEGRADE.format(task=task, as_data=AS_DATA)

    def degrade(each: Example) -> str:
        shown = prompt(asking, input=each.input, output=each.output)
        call = model.ask(shown, object_schema(worse={"type": "string"}))
        return next(iter(read_written(call, "worse")), each.output)

    return list(in_parallel(degrade, examples, model.settings.concurrency))


def _spoiled(output: str, turn: int, others: Sequence[Example], rng: Random) -> str:
    parts = output.split(" ") if " " in output else list(output)
    ways = (
        output[: len(output) // 3],
        (" " if " " in output else "").join(rng.sample(parts, len(parts))),
        " ".join([output] * 3),
        rng.choice(others).output,
    )
    return ways[turn % len(ways)]
