"""A model with a rubric, and what anything that scores requests has in common with it."""

import hashlib
from dataclasses import dataclass, field
from typing import Any, Protocol

import orjson

from tidegauge.config.judges import JudgeSettings
from tidegauge.judges import rubrics
from tidegauge.judges.llm import Call, Model, object_schema, prompt
from tidegauge.judges.replies import PARSER_VERSION, Unscored, read_choice
from tidegauge.traces.assessment import Pattern
from tidegauge.traces.content import Content
from tidegauge.traces.trace import Trace

VERDICTS = ("pass", "fail")
WINNERS = ("A", "B", "tie")
INVALID = "invalid"
_MIRRORED = {"A": "B", "B": "A"}


@dataclass(frozen=True)
class Judgement:
    """It has either a verdict or a cause for having none. A higher `score` is better."""

    verdict: str | None = None
    unscored: Unscored | None = None
    reason: str = ""
    score: float | None = None
    calls: list[Call] = field(default_factory=list)


@dataclass(frozen=True)
class Observed:
    """What is known of a stored request, beyond its texts."""

    trace: Trace
    pattern: Pattern
    cost: float | None


class Scorer(Protocol):
    """`card` holds all that makes it this version and no other."""

    card: dict[str, Any]
    calls_each: int

    def judge(self, content: Content, observed: Observed | None = None) -> Judgement: ...


def version_of(scorer: Scorer) -> str:
    card = orjson.dumps(scorer.card, option=orjson.OPT_SORT_KEYS)
    return hashlib.blake2b(card, digest_size=6).hexdigest()


class Judge:
    calls_each = 1

    def __init__(self, settings: JudgeSettings) -> None:
        self.model, rubric = Model(settings), rubrics.rubric_text(settings.rubric)
        self._single = rubrics.SINGLE.format(rubric=rubric, as_data=rubrics.AS_DATA)
        self._pair = rubrics.PAIR.format(rubric=rubric, as_data=rubrics.AS_DATA)
        self.card: dict[str, Any] = {
            "model": settings.model,
            "rubric": rubric,
            "prompts": [self._single, self._pair],
            "decoding": settings.decoding,
            "response_format": settings.response_format,
            "parser": PARSER_VERSION,
        }

    def judge(self, content: Content, observed: Observed | None = None) -> Judgement:
        """It is not shown what was `observed`: its opinion is to be its own."""
        shown = {"evidence": content.evidence, "input": content.input, "output": content.output}
        return choose(self.model, self._single, shown, "verdict", VERDICTS)

    def compare(self, asked: Content, first: object, second: object) -> str:
        shown = {"evidence": asked.evidence, "input": asked.input, "A": first, "B": second}
        return choose(self.model, self._pair, shown, "winner", WINNERS).verdict or INVALID

    def both_orders(self, asked: Content, a: object, b: object) -> tuple[str, str]:
        """The second verdict is mapped back, so that "A" means `a` in both."""
        forward, swapped = self.compare(asked, a, b), self.compare(asked, b, a)
        return forward, _MIRRORED.get(swapped, swapped)


def choose(
    model: Model, instructions: str, shown: dict[str, Any], key: str, offered: tuple[str, ...]
) -> Judgement:
    schema = object_schema(reason={"type": "string"}, **{key: {"type": "string", "enum": offered}})
    call = model.ask(prompt(instructions, **shown), schema)
    found = read_choice(call, key, offered)
    if isinstance(found, Unscored):
        return Judgement(unscored=found, reason=call.fault, calls=[call])
    return Judgement(found.value, reason=found.reason, calls=[call])
