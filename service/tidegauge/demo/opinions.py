"""A simulated reviewer, who knows the truth, and a simulated model, which is often wrong."""

from random import Random

import orjson

from tidegauge.demo.assistant import Json
from tidegauge.demo.policies import CITIES, INVENTED, TOPICS
from tidegauge.judges.llm import Call, Messages, Model, Schema
from tidegauge.traces.assessment import Pattern
from tidegauge.traces.content import Content
from tidegauge.vocabulary import Layer

_MISREADINGS = {topic.misreading for topic in TOPICS}


def review(content: Content, pattern: Pattern) -> Json:
    layer = pattern.first_failure
    if content.output in _MISREADINGS or INVENTED in (content.output or ""):
        layer = Layer.GENERATION
    elif not layer and _was_let_down(content):
        layer = Layer.RETRIEVAL
    return {"verdict": "fail" if layer else "pass", "layer": layer}


def _was_let_down(content: Content) -> bool:
    """Whether a policy covers the question, and the answer is not from it."""
    asked = (t for t in TOPICS for city in CITIES if t.question.format(city=city) == content.input)
    return any(content.output != topic.answer for topic in asked)


class SimulatedModel(Model):
    """It spots two misreadings in three, fails some good answers, and favours first place."""

    def __init__(self, like: Model) -> None:
        super().__init__(like.settings)
        self._rng = Random(3)

    def ask(self, prompt: Messages, schema: Schema) -> Call:
        shown, luck = orjson.loads(prompt[-1]["content"]), self._rng.random()
        if "A" in shown:
            reply = {"reason": "Simulated.", "winner": "A" if luck < 0.4 else "tie"}
        else:
            fails = luck < (0.67 if shown["output"] in _MISREADINGS else 0.04)
            reply = {"reason": "Simulated.", "verdict": "fail" if fails else "pass"}
        stop = "length" if luck > 0.99 else "stop"
        return Call(prompt, orjson.dumps(reply).decode(), stop, self.name, self.settings.decoding)
