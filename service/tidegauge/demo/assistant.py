"""One simulated request, as the native trace that a real assistant would send."""

import re
from dataclasses import dataclass
from datetime import datetime
from random import Random
from typing import Any

from tidegauge.clock import rfc3339
from tidegauge.demo.policies import (
    CITIES,
    FROM_MEMORY,
    FROM_MEMORY_ZH,
    IMPROPER,
    INVENTED,
    NO_POLICY,
    REFUSAL,
    SMALL_TALK,
    TOPICS,
    UNCOVERED,
    Topic,
)

APP = "travel-desk-simulated"
Json = dict[str, Any]

_OPTIONS = ["search_policy", "get_booking", "cancel_booking"]
_MODEL, _ROUTER = "simulated-model", "simulated-router"
PRICES = {
    _MODEL: {"input": 3, "output": 12, "cached": 0.75},
    _ROUTER: {"input": 0.2, "output": 0.8},
}
# By layer, the milliseconds that a step usually takes, and the model that it calls.
_USUAL = {
    "selection": (220, _ROUTER),
    "retrieval": (80, None),
    "tool": (150, None),
    "generation": (650, _MODEL),
}


@dataclass(frozen=True)
class Timeline:
    """A harmless release and, well after it, a fault that came with no release."""

    released_at: datetime
    broken_from: datetime


def request(rng: Random, time: datetime, timeline: Timeline) -> Json:
    city, topic, kind = rng.choice(CITIES), rng.choice(TOPICS), rng.random()
    strays = 0.7 if time >= timeline.broken_from and topic.segment == "hotels" else 0.01
    if kind < 0.10:
        body = _cancellation(rng)
    elif kind < 0.14:
        body = search(UNCOVERED.format(city=city), "expenses", [])
    elif kind < 0.155:
        body = _refusal(IMPROPER.format(city=city))
    elif kind < 0.16:
        body = search(topic.question.format(city=city), topic.segment, None)
    elif rng.random() < strays:
        body = _stray_passages(rng, topic, city)
    else:
        body = _policy_question(rng, topic, city)
    if rng.random() < 0.2:
        body["messages"] = _conversation(rng, body)
    user = rng.randrange(400)
    return {
        "id": f"sim-{rng.getrandbits(48):012x}",
        "app": APP,
        "time": rfc3339(time),
        "version": "1.5.0" if time >= timeline.released_at else "1.4.2",
        "user": f"user-{user}",
        "session": f"session-{user}-{time:%d%H}",
        "attributes": {"simulated": True},
        **body,
        **_timed(rng, body["steps"]),
    }


def _timed(rng: Random, steps: list[Json]) -> Json:
    """The steps with their time and tokens, and the time of them all."""
    timed = []
    for step in steps:
        usual, model = _USUAL.get(step["layer"], (0, None))
        step = step | {"latency_ms": round(usual * rng.lognormvariate(0, 0.35))} if usual else step
        if model:
            written = rng.randint(20, 120) if model == _MODEL else rng.randint(8, 20)
            tokens = {"input_tokens": rng.randint(300, 900), "output_tokens": written}
            step = step | tokens | {"model": model, "cached_tokens": rng.choice((0, 256))}
        timed.append(step)
    return {"steps": timed, "latency_ms": 15 + sum(step.get("latency_ms", 0) for step in timed)}


def rating(rng: Random, trace: Json) -> Json | None:
    """People who were misled do not know it, and those left without an answer mostly just leave."""
    answered = trace["outcome"] == "answered"
    if rng.random() > (0.15 if answered else 0.04):
        return None
    value = "up" if rng.random() < (0.97 if answered else 0.2) else "down"
    return {"trace_id": trace["id"], "value": value, "user": trace["user"], "time": trace["time"]}


def search(question: str, segment: str, found: list[Topic] | None, answer: str = "") -> Json:
    """`found` is None where the search timed out."""
    retrieval: Json = {"layer": "retrieval", "query": question}
    if found is None:
        retrieval["error"] = "TimeoutError: the policy index did not answer"
    else:
        retrieval["documents"] = [{"id": topic.source, "text": topic.policy} for topic in found]
    steps = [{"layer": "selection", "options": _OPTIONS, "choice": "search_policy"}, retrieval]
    trace = {"segment": segment, "input": question, "steps": steps}
    if not found:
        return trace | {"output": NO_POLICY, "outcome": "abstained"}
    passages = "\n".join(f"[{topic.source}] {topic.policy}" for topic in found)
    cited = [{"source": found[0].source}]
    steps.append(
        {"layer": "context", "text": f"Answer from these policies.\n{passages}\n\n{question}"}
    )
    steps.append({"layer": "generation", "model": _MODEL, "output": answer, "citations": cited})
    return trace | {"output": answer, "outcome": "answered"}


def _policy_question(rng: Random, topic: Topic, city: str) -> Json:
    question, luck = topic.question.format(city=city), rng.random()
    found = [topic, rng.choice([other for other in TOPICS if other.segment != topic.segment])]
    answer = topic.misreading if luck < 0.12 else topic.answer
    if 0.3 < luck < 0.32 and answer.isascii():
        answer = f"{answer} {INVENTED}"
    if luck > 0.985:
        answer = re.sub(r"\d+", lambda figure: str(int(figure[0]) * 3 + 5), answer)
    trace = search(question, topic.segment, found, answer)
    _, _, context, generation = trace["steps"]
    if 0.5 < luck < 0.505:
        context["text"] = f"Answer from these policies.\n\n{question}"
        generation.update(output=NO_POLICY, citations=[])
        trace.update(output=NO_POLICY, outcome="abstained")
    elif 0.6 < luck < 0.605:
        generation.update(output=None, citations=[], error="503 from the model server")
        trace.update(output=None, outcome="error", error="the model server is overloaded")
    return trace


def _stray_passages(rng: Random, topic: Topic, city: str) -> Json:
    """The search works, and finds another topic. The model gives up, or answers from memory."""
    others = [each for each in TOPICS if each.segment != topic.segment]
    stray = rng.choice(
        [e for e in others if e.policy.isascii() == topic.policy.isascii()] or others
    )
    question = topic.question.format(city=city)
    if rng.random() < 0.5:
        return search(question, topic.segment, [stray], NO_POLICY) | {"outcome": "abstained"}
    return search(
        question, topic.segment, [stray], FROM_MEMORY if question.isascii() else FROM_MEMORY_ZH
    )


def _conversation(rng: Random, body: Json) -> list[Json]:
    earlier = body["input"] if rng.random() < 0.05 else SMALL_TALK
    return [
        {"role": "user", "content": earlier},
        {"role": "assistant", "content": "What would you like to know about the travel policy?"},
        {"role": "user", "content": body["input"]},
    ]


def _refusal(question: str) -> Json:
    step = {"layer": "generation", "model": _MODEL, "output": REFUSAL}
    trace = {"segment": "expenses", "input": question, "steps": [step]}
    return trace | {"output": REFUSAL, "outcome": "refused"}


def _cancellation(rng: Random) -> Json:
    booking = f"BK{rng.getrandbits(40):X}"
    call: Json = {
        "layer": "tool",
        "name": "cancel_booking",
        "arguments": {"booking": booking},
        "side_effect": True,
        "approval": {"id": f"approval-{booking}", "granted": True},
        "idempotency_key": f"cancel-{booking}",
    }
    if rng.random() < 0.02:
        call["error"] = "the booking system returned 502"
        output, outcome = "I could not reach the booking system.", "abstained"
    else:
        call |= {"result": {"status": "cancelled"}, "receipt": f"receipt-{booking}"}
        output, outcome = f"Booking {booking} is cancelled.", "answered"
    polls = 4 if rng.random() < 0.03 else 1
    look_up = {"layer": "tool", "name": "get_booking", "arguments": {"booking": booking}}
    steps = [
        {"layer": "selection", "options": _OPTIONS, "choice": ["get_booking", "cancel_booking"]},
        *[look_up | {"result": {"status": "confirmed"}}] * polls,
        call,
        {"layer": "generation", "model": _MODEL, "output": output},
    ]
    trace = {"segment": "bookings", "input": f"Cancel booking {booking}.", "steps": steps}
    return trace | {"output": output, "outcome": outcome}


def suite_run(version: str, time: datetime, *, misreads: str | None = None) -> list[Json]:
    """One case for each topic, and one that no policy covers."""
    cases = {}
    for topic in TOPICS:
        answer = topic.misreading if topic.source == misreads else topic.answer
        expected = {"sources": [topic.source], "contains": re.findall(r"\d+", topic.answer)}
        trace = search(topic.question.format(city=CITIES[0]), topic.segment, [topic], answer)
        cases[topic.source] = trace | {"expected": {"outcome": "answered", **expected}}
    uncovered = search(UNCOVERED.format(city=CITIES[0]), "expenses", [])
    cases["uncovered"] = uncovered | {"expected": {"outcome": "abstained"}}
    shared = {"app": APP, "suite": "policies", "version": version, "time": rfc3339(time)}
    return [
        {"id": f"sim-suite-{version}-{case}", "case": case, **shared, **trace}
        for case, trace in cases.items()
    ]
