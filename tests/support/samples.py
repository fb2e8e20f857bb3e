"""Small native traces, and the parts that tests vary."""

import json
from pathlib import Path

CASES = Path(__file__).parents[1] / "cases"
POLICY = "The hotel limit is 750 CNY per night."
QUESTION = "What is the hotel limit?"
ANSWER = "You may spend up to 750 CNY per night."


def cases(name):
    return [json.loads(line) for line in (CASES / name).read_text().splitlines()]


def answer(**fields):
    return {"app": "desk", "input": QUESTION, "output": ANSWER} | fields


def error(**fields):
    return {"app": "desk", "error": "upstream timed out"} | fields


def retrieval(**fields):
    return {"layer": "retrieval", "documents": [{"id": "hotel-policy", "text": POLICY}]} | fields


def context(text=f"[hotel-policy] {POLICY}\n\n{QUESTION}", **fields):
    return {"layer": "context", "text": text} | fields


def generation(output=ANSWER, **fields):
    return {"layer": "generation", "model": "a-model", "output": output} | fields


def tool(name="cancel_order", **fields):
    return {"layer": "tool", "name": name} | fields


def rag(output=ANSWER, **fields):
    return answer(output=output, steps=[retrieval(), context(), generation(output)]) | fields


def counts(rate):
    return rate["numerator"], rate["denominator"]


def statuses(trace):
    return {layer: view["status"] for layer, view in trace["layers"].items()}
