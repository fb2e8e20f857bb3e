"""A generated judge: instructions that have a model grade an output from 1 to 5."""

from collections.abc import Sequence
from dataclasses import dataclass

from tidegauge.judges.induction.candidate import Candidate, Card, Example, Scores
from tidegauge.judges.judge import Judgement, choose
from tidegauge.judges.llm import Model, in_parallel
from tidegauge.judges.rubrics import AS_DATA

GRADES = ("1", "2", "3", "4", "5")
_GRADING = (
    "You grade the output of a system with this task: {task}\n\n{guide}\n\n{as_data}\n\n"
    'Reply with only this JSON: {{"reason": "one short sentence", "score": "1" to "5"}}'
)


@dataclass(frozen=True)
class Grader:
    card: Card
    instructions: str

    @classmethod
    def of(cls, card: Card, task: str, guide: str) -> "Grader":
        return cls(card, _GRADING.format(task=task, guide=guide, as_data=AS_DATA))

    def grade(self, model: Model, example: Example) -> Judgement:
        shown = {"evidence": example.evidence, "input": example.input, "output": example.output}
        return choose(model, self.instructions, shown, "score", GRADES)

    def grade_all(self, model: Model, examples: Sequence[Example]) -> Scores:
        grades = in_parallel(lambda e: self.grade(model, e), examples, model.settings.concurrency)
        return [float(each.verdict) if each.verdict else None for each in grades]

    def candidate(self, model: Model) -> Candidate:
        return Candidate(self.card, lambda examples: self.grade_all(model, examples))
