"""A metric that runs a pretrained model, before the model has been chosen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from tidegauge.judges.induction.candidate import Candidate, Card, Example, Scores

Scorer = Callable[[Example], float | None]


@dataclass(frozen=True)
class Recipe:
    """`prepare` loads a model, or says why it does not suit. `MODEL` in `card.how` is its name."""

    card: Card
    default_model: str
    prepare: Callable[[str], Scorer]
    libraries: tuple[str, ...] = ()

    def candidate(self, name: str, model: str) -> Candidate:
        def score(examples: Sequence[Example]) -> Scores:
            scorer = self.prepare(model)
            return [self._score(scorer, example) for example in examples]

        card = replace(
            self.card,
            name=name,
            how=self.card.how.replace("MODEL", model.partition("#")[0]),
            limits=f"{self.card.limits} Text past the model's window is cut.",
        )
        return Candidate(card, score, ("torch", "transformers", *self.libraries))

    def _score(self, scorer: Scorer, example: Example) -> float | None:
        references = tuple(each for each in example.references if each.strip())
        if self.card.needs_references and not references:
            return None
        return scorer(replace(example, references=references))
