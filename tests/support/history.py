"""Hours of simulated traffic, with a fault where a test wants one."""

from datetime import timedelta
from random import Random

from tests.support.samples import ANSWER, POLICY, QUESTION, context, generation, rag, retrieval

INVENTED = "Managers approve luxury suites whenever conferences sell out."


def no_documents(**fields):
    return rag("I could not find that in the policies.", steps=[retrieval(documents=[])]) | fields


def wrong_amount(**fields):
    return rag(ANSWER.replace("750", "990"), **fields)


def usual(rng):
    luck = rng.random()
    if luck < 0.03:
        return no_documents()
    return wrong_amount() if luck < 0.05 else rag()


def traffic(end, minutes, make=usual, *, each_minute=10, seed=0, **fields):
    """The traces of the `minutes` before `end`. `make(rng)` gives each."""
    rng = Random(f"{seed} {end}")
    gap = timedelta(minutes=1) / each_minute
    times = (end - gap * (n + 0.5) for n in reversed(range(int(minutes * each_minute))))
    return [
        {"id": f"t{rng.getrandbits(64):x}", "time": time.isoformat()} | fields | make(rng)
        for time in times
    ]


def sometimes(share, make):
    return lambda rng: make() if rng.random() < share else usual(rng)


def with_fault(now, fault, **fields):
    """Five hours, the last half hour of which `fault(rng)` makes."""
    healthy = traffic(now - timedelta(minutes=30), 270, **fields)
    return healthy + traffic(now, 30, fault, **fields)


def broken_retriever(now, **fields):
    return with_fault(now, sometimes(0.45, no_documents), **fields)


def from_model(name, trace):
    steps = [generation(s["output"], model=name) if "model" in s else s for s in trace["steps"]]
    return trace | {"steps": steps}


def exchange(passage=POLICY, said=ANSWER, question=QUESTION, **fields):
    steps = [retrieval(documents=[passage]), context(f"{passage} {question}"), generation(said)]
    return rag(said, input=question, steps=steps) | fields


def off_topic(said=ANSWER, **fields):
    return exchange("Taxis are refunded against a printed receipt.", said, **fields)


def invented(**fields):
    return exchange(said=f"{ANSWER} {INVENTED}", **fields)
