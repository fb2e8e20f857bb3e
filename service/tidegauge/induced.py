"""An induced metric as a Python function, such as an optimiser's reward. This module is public."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from tidegauge.config.judges import JudgeSettings
from tidegauge.judges.induction.labelled import Unlabelled
from tidegauge.judges.induction.metric import Explained, Metric, Saved
from tidegauge.judges.llm import Model

__all__ = ["InducedMetric"]


class InducedMetric:
    """Loads the folder that `tidegauge induce` wrote.

    `base_url` and `model` are needed if it has generated judges, and must name the model that it
    was induced with. `own_metrics` allows those of your own functions that it uses to be imported.
    `input_field` and `output_field` say where a call finds the texts.
    """

    def __init__(
        self,
        folder: str | Path,
        *,
        base_url: str | None = None,
        model: str | None = None,
        api_key_env: str | None = None,
        own_metrics: Collection[str] = (),
        input_field: str = "input",
        output_field: str = "output",
    ) -> None:
        given = {"base_url": base_url, "model": model, "api_key_env": api_key_env}
        client = Model(JudgeSettings.model_validate(given)) if base_url or model else None
        self._metric = Metric(Saved.read(Path(folder)), client, own_metrics)
        self._input_field, self._output_field = input_field, output_field
        self.__name__ = "induced_metric"

    def score(
        self,
        input: str,
        output: str,
        *,
        references: Sequence[str] = (),
        evidence: str | None = None,
        scores: Mapping[str, float | None] | None = None,
    ) -> float | None:
        """From 0 to 1, higher being better; None if none of its metrics has a score."""
        more = {"references": references, "evidence": evidence, "scores": scores}
        row = Unlabelled.model_validate({"input": input, "output": output, **more})
        return self._metric.score([row.example])[0]

    def __call__(self, example: object, prediction: object, *_: object, **__: object) -> float:
        """With the signature of a DSPy metric. Each argument is a text, a mapping or an object."""
        return self._explain(example, prediction)[0]

    def with_feedback(self, example: object, prediction: object, *_: object, **__: object) -> Any:
        """A metric for DSPy's GEPA: a `dspy.Prediction` of the `score`, and why, as `feedback`."""
        import dspy

        score, explained = self._explain(example, prediction)
        return dspy.Prediction(score=score, feedback=_feedback(explained, self._metric.saved))

    def _explain(self, example: object, prediction: object) -> tuple[float, Explained]:
        asked, said = _text(example, self._input_field), _text(prediction, self._output_field)
        more = {name: _field(example, name) for name in ("references", "evidence", "scores")}
        [explained] = self._metric.explain(
            [Unlabelled.model_validate({"input": asked, "output": said, **more}).example]
        )
        if explained.score is None:
            raise ValueError("none of the metric's parts could score this output")
        return explained.score, explained


def _feedback(explained: Explained, saved: Saved) -> str:
    """For a model that has not seen the cards. What cost the most comes first."""
    lines = [f"The output scores {explained.score:.2f} of 1 on the task: {saved.task}"]
    lines += (f"{-guard.takes:+.2f} as a penalty: it {guard.says}." for guard in explained.guards)
    parts = zip(saved.metrics, explained.metrics, strict=True)
    for term, part in sorted(parts, key=lambda pair: pair[1].adds):
        if part.value is not None:
            better = "higher" if term.weight > 0 else "lower"
            lines.append(
                f"{part.adds:+.2f} from {part.name}, which is {part.value:.3g};"
                f" {better} scores better. {term.card.measures}"
            )
    return "\n".join(lines)


def _field(source: object, name: str) -> object:
    return source.get(name) if isinstance(source, Mapping) else getattr(source, name, None)


def _text(source: object, name: str) -> object:
    found = source if isinstance(source, str) else _field(source, name)
    if found is None:
        raise ValueError(f"there is no {name!r} in {type(source).__name__}; name the field to use")
    return found
