"""An induced metric: what is saved of it, as plain JSON, and scoring with it."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import TypeAdapter, ValidationError

from tidegauge.errors import InputError, explain
from tidegauge.judges.induction import bank
from tidegauge.judges.induction.candidate import Candidate, Card, Example
from tidegauge.judges.induction.judges import Grader
from tidegauge.judges.induction.labelled import example_of
from tidegauge.judges.induction.regression import Floats, Scale
from tidegauge.judges.judge import Judgement
from tidegauge.judges.llm import Call, Model
from tidegauge.judges.replies import PARSER_VERSION, Unscored
from tidegauge.traces.assessment import Pattern
from tidegauge.traces.content import Content

FILE = "metric.json"

Source = Literal["bank", "generated", "precomputed"]


@dataclass(frozen=True)
class Term:
    name: str
    weight: float
    source: Source
    scale: Scale
    card: Card
    instructions: str | None = None  # Of a generated judge.


@dataclass(frozen=True, kw_only=True)
class Saved:
    """Its score is the logistic function of the weighted z-scores, over their `spread`."""

    format: Literal[1] = 1
    task: str
    model: str | None
    metrics: list[Term]
    spread: float
    pass_from: float

    def write(self, folder: Path) -> None:
        (folder / FILE).write_bytes(_SAVED.dump_json(self, indent=2))

    @classmethod
    def read(cls, folder: Path) -> "Saved":
        path = folder if folder.is_file() else folder / FILE
        try:
            return _SAVED.validate_json(path.read_bytes())
        except OSError as error:
            raise InputError(f"cannot read an induced metric: {error}", "invalid_file") from error
        except ValidationError as error:
            detail = f"{path} is no metric that this release can read: {explain(error.errors())}"
            raise InputError(detail, "invalid_file") from error

    def combine(self, columns: Floats) -> list[float | None]:
        """From 0 to 1; None for a row that has none of the scores."""
        total = sum(
            t.weight * t.scale(column) for t, column in zip(self.metrics, columns, strict=True)
        )
        scores = 1 / (1 + np.exp(-1.7 * np.asarray(total) / self.spread))
        scores[np.isnan(columns).all(axis=0)] = np.nan
        return [None if math.isnan(score) else score for score in scores.tolist()]


_SAVED = TypeAdapter(Saved)


class Metric:
    """It is also a `Scorer`, so it can run as a shadow judge."""

    def __init__(
        self, saved: Saved, model: Model | None = None, trusted: Collection[str] = ()
    ) -> None:
        self.saved, self._model = saved, model
        self.calls_each = sum(term.source == "generated" for term in saved.metrics)
        is_another = model is not None and saved.model not in (None, model.name)
        if is_another or (self.calls_each and model is None):
            given = (
                f"not {model.name}: induce it again" if model else "so name a judge that uses it"
            )
            raise InputError(f"this metric was induced with {saved.model}, {given}", "wrong_model")
        self._candidates = [self._candidate(term, trusted) for term in saved.metrics]
        decoding = model.settings.decoding if model and self.calls_each else None
        self.card: dict[str, Any] = _SAVED.dump_python(saved, mode="json")
        self.card |= {"decoding": decoding, "parser": PARSER_VERSION}

    def columns(self, examples: Sequence[Example]) -> Floats:
        return np.array([each.score(examples) for each in self._candidates], float)

    def score(self, examples: Sequence[Example]) -> list[float | None]:
        return self.saved.combine(self.columns(examples))

    def judge(self, content: Content, pattern: Pattern | None = None) -> Judgement:
        example, values, calls = example_of(content, pattern), [], list[Call]()
        for term, candidate in zip(self.saved.metrics, self._candidates, strict=True):
            if term.instructions and self._model:
                graded = Grader(term.card, term.instructions).grade(self._model, example)
                values.append(float(graded.verdict or math.nan))
                calls += graded.calls
            else:
                values.append(float(np.array(candidate.score([example]), float)[0]))
        [score] = self.saved.combine(np.array(values)[:, None])
        if score is None:
            if faulty := next((call for call in calls if call.fault), None):
                return Judgement(
                    unscored=Unscored(str(faulty.stop)), reason=faulty.fault, calls=calls
                )
            return Judgement(unscored=Unscored.UNREADABLE, calls=calls)
        parts = (
            f"{t.name} {value:.3g}" for t, value in zip(self.saved.metrics, values, strict=True)
        )
        verdict = "pass" if score >= self.saved.pass_from else "fail"
        return Judgement(verdict, reason=", ".join(parts), score=score, calls=calls)

    def _candidate(self, term: Term, trusted: Collection[str]) -> Candidate:
        if term.instructions and self._model:
            return Grader(term.card, term.instructions).candidate(self._model)
        if term.source == "precomputed":
            return bank.precomputed(term.name)
        return bank.named(term.name, trusted)
