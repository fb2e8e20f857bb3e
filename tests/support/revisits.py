"""A population with failures that no check sees, and people who label its items."""

from random import Random

from tests.support.samples import answer

PLANS = {"weekly": {"app": "desk", "size": 40, "stratify_by": ["segment"]}}


def population(size=400, silent=0.2, **fields):
    """An id begins with `bad` where the answer is wrong."""
    rng = Random(1)
    return [
        answer(
            id=f"{'bad' if rng.random() < silent else 'good'}-{number}",
            segment="hotels" if number % 4 else "flights",
            **fields,
        )
        for number in range(size)
    ]


def label(trace_id, verdict=None, **fields):
    verdict = verdict or ("fail" if trace_id.startswith("bad") else "pass")
    given = {"trace_id": trace_id, "verdict": verdict, "labeller": "a", "labeller_kind": "human"}
    return given | fields


def draw(service, plan="weekly", **period):
    revisit = service.post(f"plans/{plan}/revisits", period or None)
    return revisit, [item["trace_id"] for item in revisit["items"]]


def labelled(service, plan="weekly"):
    revisit, ids = draw(service, plan)
    service.post(f"revisits/{revisit['id']}/labels", [label(each) for each in ids])
    return revisit
