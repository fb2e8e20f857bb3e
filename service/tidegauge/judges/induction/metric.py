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
from tidegauge.judges.induction.bank.text import words
from tidegauge.judges.induction.candidate import Candidate, Card, Example
from tidegauge.judges.induction.guards import Guard, Symptoms
from tidegauge.judges.induction.judges import Grader
from tidegauge.judges.induction.labelled import example_of
from tidegauge.judges.induction.regression import Floats, Scale
from tidegauge.judges.judge import Judgement, Observed
from tidegauge.judges.llm import Call, Model
from tidegauge.judges.replies import PARSER_VERSION, Unscored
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


@dataclass(frozen=True)
class Part:
    """What a metric's value added to the total. `value` is None where it has none."""

    name: str
    value: float | None
    adds: float


@dataclass(frozen=True)
class Penalty:
    """What a guard took from the total."""

    name: str
    says: str
    takes: float


@dataclass(frozen=True)
class Explained:
    score: float | None
    metrics: list[Part]
    penalty: float
    guards: list[Penalty]  # Those that applied, the heaviest first.

    def __str__(self) -> str:
        parts = ", ".join(f"{p.name} {p.value:.3g}" for p in self.metrics if p.value is not None)
        faults = ", ".join(guard.says for guard in self.guards)
        penalty = f"penalty {self.penalty:.2g}: it {faults}" if faults else ""
        return "; ".join(filter(None, (parts, penalty)))


@dataclass(frozen=True, kw_only=True)
class Saved:
    """Its score is the logistic function of a total: the weighted z-scores over their `spread`,
    less the guards' penalties. Format 1 has no guards.
    """

    format: Literal[1, 2] = 1
    task: str
    model: str | None
    metrics: list[Term]
    spread: float
    pass_from: float
    guards: tuple[Guard, ...] = ()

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

    def explain(self, columns: Floats, examples: Sequence[Example]) -> list[Explained]:
        """A score is from 0 to 1, or None for a row that has no value in any of the columns.

        An output with no words gives most metrics nothing to measure, so its penalty suffices.
        """
        added = [t.weight * t.scale(row) for t, row in zip(self.metrics, columns, strict=True)]
        taken = Symptoms.of(examples, [g.name for g in self.guards]).penalties(self.guards)
        exponents = -1.7 * np.asarray(sum(added)) / self.spread + 1.7 * taken.sum(axis=1)
        scores = 1 / (1 + np.exp(exponents))
        is_blank = taken.any(axis=1) & np.array([not words(e.output) for e in examples], bool)
        scores[np.isnan(columns).all(axis=0) & ~is_blank] = np.nan
        rows = zip(scores, columns.T, np.transpose(added) / self.spread, taken, strict=True)
        return [self._explained(*row) for row in rows]

    def _explained(self, score: float, values: Floats, added: Floats, taken: Floats) -> Explained:
        terms = zip(self.metrics, values, added.tolist(), strict=True)
        guards = zip(self.guards, taken.tolist(), strict=True)
        penalties = [Penalty(guard.name, guard.says, takes) for guard, takes in guards if takes]
        return Explained(
            _known(score),
            [Part(term.name, _known(value), adds or 0.0) for term, value, adds in terms],
            float(taken.sum()),
            sorted(penalties, key=lambda each: -each.takes),
        )


def _known(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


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
        # A judge's version is a digest of its card, and must outlast upgrades.
        if not saved.guards:
            del self.card["guards"]
        self.card |= {"decoding": decoding, "parser": PARSER_VERSION}

    def explain(self, examples: Sequence[Example]) -> list[Explained]:
        columns = np.array([each.score(examples) for each in self._candidates], float)
        return self.saved.explain(columns, examples)

    def score(self, examples: Sequence[Example]) -> list[float | None]:
        return [each.score for each in self.explain(examples)]

    def judge(self, content: Content, observed: Observed | None = None) -> Judgement:
        example, values, calls = example_of(content, observed), [], list[Call]()
        for term, candidate in zip(self.saved.metrics, self._candidates, strict=True):
            if term.instructions and self._model:
                graded = Grader(term.card, term.instructions).grade(self._model, example)
                values.append(float(graded.verdict or math.nan))
                calls += graded.calls
            else:
                values.append(float(np.array(candidate.score([example]), float)[0]))
        [explained] = self.saved.explain(np.array(values)[:, None], [example])
        if (score := explained.score) is None:
            if faulty := next((call for call in calls if call.fault), None):
                return Judgement(
                    unscored=Unscored(str(faulty.stop)), reason=faulty.fault, calls=calls
                )
            return Judgement(unscored=Unscored.UNREADABLE, calls=calls)
        verdict = "pass" if score >= self.saved.pass_from else "fail"
        return Judgement(verdict, reason=str(explained), score=score, calls=calls)

    def _candidate(self, term: Term, trusted: Collection[str]) -> Candidate:
        if term.instructions and self._model:
            return Grader(term.card, term.instructions).candidate(self._model)
        if term.source == "precomputed":
            return bank.precomputed(term.name)
        return bank.named(term.name, trusted)
