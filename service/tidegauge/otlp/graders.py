"""The last model calls of a request, where they only grade or guard the reply before them."""

import re
from collections.abc import Mapping, Sequence

from tidegauge.otlp.dialect import ModelCall
from tidegauge.otlp.tree import Node
from tidegauge.traces.conversation import prompt_of
from tidegauge.traces.fields import as_text
from tidegauge.traces.reasoning import spoken
from tidegauge.traces.verdicts import is_verdict

_MOST_GRADERS = 8
_QUOTED = 300  # So much of a reply's beginning shows that a prompt has it.
_NOT_A_WORD = re.compile(r"\\[nrt]|\W")
_ASKS_FOR_A_VERDICT = re.compile(
    r"\b(grad(e|er|ing)|evaluat\w+|judge|score|rat(e|ing)|assess\w*|verdict|guard\w*|moderat\w+"
    r"|(un)?safe|grounded|hallucinat\w+|violat\w+|yes\W+(or\W+)?no|pass\W+(or\W+)?fail"
    r"|(the|this|that|your) (answer|reply|response)"
    r"|bewert\w+|[eé]val[uú]\w+|avali\w+)\b|评估|评分|評価",
    re.IGNORECASE,
)


def graders_among(
    ordered: Sequence[Node], calls: Mapping[Node, ModelCall], delivered: str | None
) -> Sequence[Node]:
    """`delivered` is what the user was told, where the request's root recorded that."""
    for at in range(max(len(ordered) - 1 - _MOST_GRADERS, 0), len(ordered) - 1):
        call, later = calls.get(ordered[at]), ordered[at + 1 :]
        if not (call and call.reply and call.reply.text) or call.reply.calls:
            continue
        reply = spoken(call.reply.text)
        if all(node in calls and _grades(calls[node], reply, delivered) for node in later):
            return later
    return ()


def said_by(call: ModelCall) -> str | None:
    """A structured verdict may come as the arguments of a tool that never runs."""
    if call.reply and len(call.reply.calls) == 1:
        return as_text(call.reply.calls[0].arguments)
    return call.reply.text if call.reply else None


def _grades(call: ModelCall, reply: str, delivered: str | None) -> bool:
    said, prompt = said_by(call), prompt_of(call.prompt) or ""
    if said and delivered and spoken(said).strip() == delivered.strip():
        return False
    if not (is_verdict(said) if said else delivered and delivered.strip() == reply.strip()):
        return False
    quote = _NOT_A_WORD.sub("", reply[:_QUOTED])
    if not quote or quote not in _NOT_A_WORD.sub("", prompt):
        return False
    # A guard model is given the conversation alone, with the reply as its last turn.
    return call.prompt[-1].role == "assistant" or bool(_ASKS_FOR_A_VERDICT.search(prompt))
