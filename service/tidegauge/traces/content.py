"""What a person or a judge is shown of a request, and the digest by which a label names it."""

import hashlib
from dataclasses import dataclass

import orjson

from tidegauge.traces.conversation import prompt_of
from tidegauge.traces.fields import as_text
from tidegauge.traces.messages import read_messages
from tidegauge.traces.reasoning import without_reasoning
from tidegauge.traces.steps import Context, Generation, Retrieval, Tool
from tidegauge.traces.trace import Trace


@dataclass(frozen=True, slots=True)
class Content:
    """`evidence` is what the answer should rest on."""

    input: str | None
    output: str | None
    evidence: str | None = None

    @classmethod
    def of(cls, trace: Trace) -> "Content":
        trace = without_reasoning(trace)
        candidates = (step.output for step in reversed(trace.steps) if isinstance(step, Generation))
        output = (
            next(candidates, None) if trace.output is None and not trace.error else trace.output
        )
        return cls(trace.input, output, _evidence(trace))

    @property
    def digest(self) -> str:
        # The letter keeps a spreadsheet from taking it for a number.
        return "c" + hashlib.blake2b(orjson.dumps(self), digest_size=8).hexdigest()


def _evidence(trace: Trace) -> str | None:
    if trace.messages:
        return prompt_of(read_messages(list(trace.messages[:-1])))
    parts = [step.text for step in trace.steps if isinstance(step, Context) and step.text][-1:]
    if not parts:
        searches = (step for step in trace.steps if isinstance(step, Retrieval))
        parts = [each.text for step in searches for each in step.documents or () if each.text]
    for step in trace.steps:
        if isinstance(step, Tool):
            came_back = f"failed: {step.error}" if step.error else as_text(step.result)
            parts.append(f"{step.name}({as_text(step.arguments or '')}): {came_back}")
    return "\n\n".join(parts) or None
