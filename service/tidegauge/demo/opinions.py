"""A simulated reviewer, who knows the truth, and a simulated model, which is often wrong."""

from random import Random

import orjson

from tidegauge.demo.assistant import Json
from tidegauge.demo.policies import TOPICS
from tidegauge.llm import Call, Messages, Model, Schema
from tidegauge.traces.assessment import Pattern
from tidegauge.traces.content import Content

_MISREADINGS = {topic.misreading for topic in TOPICS}


def review(content: Content, pattern: Pattern) -> Json:
    layer = "generation" if content.output in _MISREADINGS else pattern.first_failure
    return {"verdict": "fail" if layer else "pass", "layer": layer}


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
