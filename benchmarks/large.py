"""Time and memory of checking one large trace, at one and ten times its size. It is simulated.

python benchmarks/large.py
"""

import random
import time
import tracemalloc
from collections.abc import Callable, Sequence
from typing import Any

from tidegauge.attribution.assess import assess
from tidegauge.config import AppSettings
from tidegauge.traces.native import read_fields
from tidegauge.vocabulary import Reason

Json = dict[str, Any]

_draw = random.Random(1)
_WORDS = [
    "".join(_draw.choices("etaoinshrdlucmfwypvbg", range(25, 4, -1), k=_draw.randint(2, 9)))
    for _ in range(5_000)
]


def prose(size: int) -> str:
    """Sentences of about 100 characters, each with an amount."""
    sentences = (
        f"{' '.join(_draw.choices(_WORDS, k=14))} {_draw.randint(10, 9999)} EUR."
        for _ in range(size // 100)
    )
    return " ".join(sentences)


def rag(texts: Sequence[str], shown: Sequence[str], cited: int = 0, answer: str = "") -> Json:
    """The quotes are from the first text, in no order, and in capitals so that none is verbatim."""
    quotes = _draw.choices(texts[0].split(". "), k=cited)
    citations = [{"source": "doc-0", "quote": quote.upper()} for quote in quotes]
    documents = [{"id": f"doc-{n}", "text": text} for n, text in enumerate(texts)]
    answer = answer or texts[0].partition(". ")[0]
    steps = [
        {"layer": "retrieval", "documents": documents},
        {"layer": "context", "text": "\n\n".join(shown)},
        {"layer": "generation", "output": answer, "citations": citations},
    ]
    return {"app": "large", "input": texts[0][:40], "output": answer, "steps": steps}


def cited(size: int, citations: int) -> Json:
    text = prose(size)
    return rag([text], [text], citations)


def retrieved(count: int, kept: int = 6_000, every: int = 1) -> Json:
    texts = [prose(5_000) for _ in range(count)]
    return rag(texts, [text[:kept] for text in texts[::every]])


def sums(count: int) -> Json:
    text = prose(1_000)
    return rag([text], [text], 0, "\n".join(f"{n} + {n + 7} = {2 * n + 7}" for n in range(count)))


SHAPES: dict[str, Callable[[int], Json]] = {
    "A document of 100 KB, with 350 citations": lambda times: cited(100_000 * times, 350),
    "350 citations, of a document of 100 KB": lambda times: cited(100_000, 350 * times),
    "10 KB and 35 citations, both growing": lambda times: cited(10_000 * times, 35 * times),
    "100 KB and 350 citations, both growing": lambda times: cited(100_000 * times, 350 * times),
    "20 documents of 5 KB": lambda times: retrieved(20 * times),
    "20 documents of 5 KB, cut to 3 KB": lambda times: retrieved(20 * times, kept=3_000),
    "20 documents of 5 KB, half left out": lambda times: retrieved(20 * times, every=2),
    "An answer of 400 sums": lambda times: sums(400 * times),
}


def measure(sent: Json) -> str:
    trace, settings = read_fields(sent)[0], AppSettings()
    began = time.process_time()
    findings = assess(trace, settings).findings
    seconds = time.process_time() - began
    tracemalloc.start()
    assess(trace, settings)
    peak = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    is_cut_short = any(finding.reason is Reason.TOO_LARGE for finding in findings)
    return f"{seconds * 1000:,.0f} ms, {peak:.1f} MiB{', `too_large`' * is_cut_short}"


def main() -> None:
    measure(cited(1_000, 1))  # Loads the word lists.
    print("| Trace | As stated | Ten times |\n|---|---|---|")
    for name, make in SHAPES.items():
        print(f"| {name} | {measure(make(1))} | {measure(make(10))} |", flush=True)


if __name__ == "__main__":
    main()
