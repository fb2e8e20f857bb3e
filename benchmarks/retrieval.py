"""How well a search of the cards finds the metrics that suit a task.

The labels are model-labelled, and were committed before any search was run on them.

python benchmarks/retrieval.py [RETRIEVER ...]
"""

import sys
import time

import numpy as np

from tidegauge.judges.induction.bank import BANK
from tidegauge.judges.induction.bank.observed import OBSERVED
from tidegauge.judges.induction.retrieval import BM25, COLBERT, KEPT, Search, ranked, search_by

CARDS = [each for each in BANK if each not in OBSERVED]
DEPTHS = 5, 10, KEPT

TASKS = {
    "Simplify a complex sentence, keeping its meaning": (
        "SARI FKGL sentence_length word_length word_length_change sentence_splitting compression"
        " retention"
    ),
    "Translate product manuals from English into Finnish": (
        "BLEU CHRF GLEU NIST METEOR TER CharCut"
    ),
    "Condense a news article into three sentences": (
        "ROUGE compression retention copying METEOR PseudoPARENT length"
    ),
    "Suggest a code completion that the programmer will accept": (
        "lines complete_ending length BLEU CHRF LevenshteinDistance LevenshteinRatio"
    ),
    "Answer employees' questions using only the policy documents that were found": (
        "support declines evidence_length ROUGE length"
    ),
    "Write an imaginative bedtime tale that does not bore the child": (
        "DistinctNGram SelfBLEU novelty repetition FKGL"
    ),
    "Describe a photograph in one line for blind users": "CIDEr METEOR BLEU ROUGE length",
    "Read the customer's name and invoice number off a scanned form": (
        "HammingDistance JaroSimilarity JaroWinklerSimilarity LevenshteinDistance"
        " LevenshteinRatio JaccardDistance"
    ),
    "Say the same thing in different words": "IBLEU copying novelty PseudoPARENT METEOR",
    "Fix the typos and grammar in a student's essay": (
        "GLEU LevenshteinDistance LevenshteinRatio TER CharCut retention UpdateROUGE"
    ),
    "Explain a lab result so that a patient with no medical training understands it": (
        "FKGL sentence_length word_length word_length_change support"
    ),
    "Chat with customers of an airline and resolve their requests": (
        "declines evidence_length support length DistinctNGram repetition"
    ),
}


def recalls(search: Search) -> np.ndarray:
    """For each task and depth, the share of its fitting metrics that were found."""
    rows = []
    for task, fitting in TASKS.items():
        names = [each.card.name for each in ranked(task, CARDS, search)]
        places = np.array([names.index(name) for name in fitting.split()])
        rows.append([np.mean(places < depth) for depth in DEPTHS])
    return np.array(rows)


def main(retrievers: list[str]) -> None:
    print(f"{len(TASKS)} tasks, {len(CARDS)} cards. Recall, and gain over BM25 (95% interval).")
    print("chance:", *(f"top {depth} {depth / len(CARDS):.2f};" for depth in DEPTHS))
    baseline = recalls(search_by(BM25))
    resamples = np.random.default_rng(0).integers(len(TASKS), size=(10_000, len(TASKS)))
    for retriever in retrievers:
        search, started = search_by(retriever), time.process_time()
        found = recalls(search)
        print(f"{retriever}: {(time.process_time() - started) / len(TASKS):.3f} s of CPU a search")
        gains = found - baseline
        bounds = np.quantile(gains[resamples].mean(axis=1), [0.025, 0.975], axis=0)
        for depth, recall, gain, low, high in zip(
            DEPTHS, found.mean(axis=0), gains.mean(axis=0), *bounds, strict=True
        ):
            print(f"  top {depth}: {recall:.2f}, {gain:+.2f} ({low:+.2f} to {high:+.2f})")


if __name__ == "__main__":
    main(sys.argv[1:] or [BM25, COLBERT])
