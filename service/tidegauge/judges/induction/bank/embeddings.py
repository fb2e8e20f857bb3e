"""Metrics that compare two texts by what an encoder makes of each of their tokens."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tidegauge.errors import InputError
from tidegauge.judges.induction.bank.checkpoints import Checkpoint, load
from tidegauge.judges.induction.bank.comparing import f1, share
from tidegauge.judges.induction.bank.recipe import Recipe, Scorer
from tidegauge.judges.induction.bank.text import sentences, words
from tidegauge.judges.induction.candidate import Card, Example

Floats = NDArray[np.floating]

# The layers that BERTScore's authors found to agree best with people.
_BEST_LAYER = {
    "roberta-large": 17,
    "roberta-base": 10,
    "xlm-roberta-base": 9,
    "bert-base-uncased": 9,
    "bert-base-multilingual-cased": 9,
    "distilbert-base-uncased": 5,
}
_YISI_RECALL = 0.8
_ENOUGH_CHANGE, _CHANGE_WEIGHT = 0.35, 0.05
_CHARACTERS = 50_000


@dataclass(frozen=True)
class _Embedded:
    """A unit vector for each token, with the markers at either end."""

    ids: list[int]
    vectors: Floats


@dataclass(frozen=True)
class _Encoder:
    checkpoint: Checkpoint
    layer: int

    def ids(self, text: str) -> list[int]:
        return list(self.checkpoint.encode(_led(text))["input_ids"][0].tolist())

    def embed(self, text: str) -> _Embedded:
        encoded = self.checkpoint.encode(_led(text))
        layers = self.checkpoint.run(encoded, output_hidden_states=True).hidden_states
        states = layers[self.layer][0].float()
        vectors = states / states.norm(dim=-1, keepdim=True)
        return _Embedded(encoded["input_ids"][0].tolist(), vectors.numpy())

    def word_vectors(self, text: str) -> Floats:
        """For the first token of each word, without punctuation."""
        embedded, owners = self.embed(text), self.checkpoint.encode(_led(text)).word_ids()
        firsts = []
        for word in dict.fromkeys(each for each in owners if each is not None):
            first = owners.index(word)
            pieces = embedded.ids[first : first + owners.count(word)]
            if words(self.checkpoint.tokenizer.decode(pieces)):
                firsts.append(first)
        return embedded.vectors[firsts]


def _led(text: str) -> str:
    # The space makes RoBERTa read the first word as it does any other.
    return f" {text.strip()}".rstrip()


def _recipe(
    card: Card,
    default_model: str,
    score: Callable[[_Encoder, Example], float | None],
    *libraries: str,
    last_layer: bool = False,
) -> Recipe:
    def prepare(model: str) -> Scorer:
        checkpoint = load(model, "AutoModel")
        config = checkpoint.model.config
        if config.is_encoder_decoder or not checkpoint.tokenizer.mask_token:
            raise InputError(f"{card.name} needs an encoder such as BERT, and {model} is not one")
        last = config.num_hidden_layers
        best = _BEST_LAYER.get(model.rpartition("/")[2], round(0.75 * last))
        return partial(score, _Encoder(checkpoint, last if last_layer else min(best, last)))

    return Recipe(card, default_model, prepare, libraries)


def _matched(
    one: _Embedded, other: _Embedded, weigh: Callable[[int], float] = lambda _: 1
) -> float:
    """How similar the tokens of `one` are, on average, to their closest in `other`."""
    # The markers at either end may be matched, but are not scored.
    if min(len(one.ids), len(other.ids)) <= 2:
        return 0.0
    closest = (one.vectors[1:-1] @ other.vectors.T).max(axis=1)
    return float(np.average(closest, weights=[weigh(each) for each in one.ids[1:-1]]))


def _best_f1(encoder: _Encoder, text: str, *others: str) -> float:
    one = encoder.embed(text)
    return max(f1(_matched(one, each), _matched(each, one)) for each in map(encoder.embed, others))


def _bert_score(encoder: _Encoder, example: Example) -> float:
    return _best_f1(encoder, example.output, *example.references)


def _para_score_free(encoder: _Encoder, example: Example, *references: str) -> float | None:
    from rapidfuzz.distance import Levenshtein

    if not example.input.strip():
        return None
    change = Levenshtein.normalized_distance(
        example.input[:_CHARACTERS], example.output[:_CHARACTERS]
    )
    # From -1 for a copy, rising until enough has changed.
    divergence = min(change * (_ENOUGH_CHANGE + 1) / _ENOUGH_CHANGE - 1, _ENOUGH_CHANGE)
    similarity = _best_f1(encoder, example.output, example.input, *references)
    return similarity + _CHANGE_WEIGHT * divergence


def _para_score(encoder: _Encoder, example: Example) -> float | None:
    return _para_score_free(encoder, example, *example.references)


def _yisi(encoder: _Encoder, example: Example) -> float:
    documents = [each for text in (example.input, *example.references) for each in sentences(text)]
    found_in = Counter(token for each in documents for token in set(encoder.ids(each)))

    def rarity(token: int) -> float:
        return 1 + float(np.log((len(documents) + 1) / (found_in[token] + 1)))

    def against(reference: _Embedded) -> float:
        precision, recall = _matched(output, reference, rarity), _matched(reference, output, rarity)
        return share(precision * recall, _YISI_RECALL * precision + (1 - _YISI_RECALL) * recall)

    output = encoder.embed(example.output)
    return max(against(encoder.embed(each)) for each in example.references)


def _mover_score(encoder: _Encoder, example: Example) -> float | None:
    output = encoder.word_vectors(example.output)
    references = [each for each in map(encoder.word_vectors, example.references) if len(each)]
    if not references:
        return None
    if not len(output):
        return -1.0  # Unit vectors are at most 2 apart.
    return 1 - min(earth_movers_distance(output, each) for each in references)


def earth_movers_distance(sources: Floats, targets: Floats) -> float:
    """The least mean distance to move equal heaps at `sources` into equal heaps at `targets`."""
    from scipy import optimize, sparse, spatial

    n, m = len(sources), len(targets)
    sent = sparse.kron(sparse.eye(n), np.ones((1, m)))
    received = sparse.kron(np.ones((1, n)), sparse.eye(m))
    # Heaps of m and of n are whole numbers, so both sides total exactly the same.
    plan = optimize.linprog(  # type: ignore[call-overload]  # The stubs omit sparse matrices.
        spatial.distance.cdist(sources, targets).ravel(),
        A_eq=sparse.vstack([sent, received]),
        b_eq=[m] * n + [n] * m,
        options={"presolve": False},
    )
    return float(plan.fun) / (n * m)


_CHANGE = "plus up to 0.0175 for characters changed from the input, or minus 0.05 for a copy."

EMBEDDINGS = (
    _recipe(
        Card(
            "BERTScore",
            "How close the output's meaning is to a reference's, up to 1.",
            "Summarising, translation, paraphrase and answers that can be worded in many ways.",
            "Pairs each token with the most similar in the other text, as MODEL embeds them. "
            "The F1 for the best reference, without IDF or rescaling.",
            "Scores crowd near the top, and a wrong number or a negation barely moves them.",
            needs_references=True,
        ),
        "FacebookAI/roberta-large",
        _bert_score,
    ),
    _recipe(
        Card(
            "MOVERScore",
            "How little the output's words must move in meaning to become a reference's, up to 1.",
            "Summarising, translation, captions and text written from data.",
            "One minus the earth mover's distance between the two texts' words, as the last layer "
            "of MODEL embeds them. Words weigh the same, and the best reference counts.",
            "It barely notices word order or a wrong fact, and is slow on long texts.",
            needs_references=True,
        ),
        "distilbert/distilbert-base-uncased",
        _mover_score,
        last_layer=True,
    ),
    _recipe(
        Card(
            "YiSi",
            "How much of a reference's meaning the output carries, up to 1.",
            "Translation and its adequacy, in many languages.",
            "Pairs each token with the most similar in the other text, as the last layer of MODEL "
            "embeds them. Rare tokens weigh more, and recall four times as much as precision.",
            "It has no semantic roles, and knows rarity only from the input and the references.",
            needs_references=True,
        ),
        "google-bert/bert-base-multilingual-cased",
        _yisi,
        last_layer=True,
    ),
    _recipe(
        Card(
            "ParaScore",
            "Whether the output keeps the meaning of the input or a reference, in other words.",
            "Paraphrase, rewriting and simplification, with references.",
            f"The best BERTScore under MODEL against the input and the references, {_CHANGE}",
            "It marks down a copy even where nothing needed to change.",
            needs_references=True,
        ),
        "google-bert/bert-base-uncased",
        _para_score,
        "rapidfuzz",
    ),
    _recipe(
        Card(
            "ParaScoreFree",
            "Whether the output keeps the meaning of the input, in other words.",
            "Paraphrase, rewriting and simplification, without references.",
            f"BERTScore under MODEL against the input, {_CHANGE}",
            "It marks down a copy, and counts an instruction in the input as meaning to keep.",
        ),
        "google-bert/bert-base-uncased",
        _para_score_free,
        "rapidfuzz",
    ),
)
