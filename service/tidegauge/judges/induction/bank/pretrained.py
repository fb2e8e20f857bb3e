"""Metrics that run a pretrained model. None is fetched or loaded unless the user names it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from tidegauge.errors import InputError
from tidegauge.judges.induction.bank.checkpoints import Checkpoint, load
from tidegauge.judges.induction.bank.comparing import f1
from tidegauge.judges.induction.candidate import Candidate, Card, Example, Scores

_Scorer = Callable[[Example], float | None]

_CUT = "Text past the model's window is cut."
# The layers that BERTScore's authors found to agree best with people.
_BEST_LAYER = {
    "roberta-large": 17,
    "roberta-base": 10,
    "xlm-roberta-base": 9,
    "bert-base-uncased": 9,
    "bert-base-multilingual-cased": 9,
    "distilbert-base-uncased": 5,
}


def pretrained(name: str) -> Candidate | None:
    """The model loads at the first call of `score`, so `score([])` checks that it can."""
    kind, colon, model = name.partition(":")
    if kind not in ("BERTScore", "Perplexity", "hf") or name == "hf":
        return None
    if colon and not model.partition("#")[0].removesuffix("@output").strip():
        raise InputError(f"the metric {name} names no model: write {kind}:MODEL")
    if kind == "BERTScore":
        return _bert_score(name, model or "FacebookAI/roberta-large")
    if kind == "Perplexity":
        return _perplexity(name, model or "openai-community/gpt2-large")
    path, _, label = model.removesuffix("@output").partition("#")
    return _classifier(name, path, label, alone=model.endswith("@output"))


def _candidate(card: Card, prepare: Callable[[], _Scorer]) -> Candidate:
    def score(examples: Sequence[Example]) -> Scores:
        return list(map(prepare(), examples))

    return Candidate(card, score, ("torch", "transformers"))


def _bert_score(name: str, model: str) -> Candidate:
    def prepare() -> _Scorer:
        checkpoint = load(model, "AutoModel")
        config = checkpoint.model.config
        if config.is_encoder_decoder or not checkpoint.tokenizer.mask_token:
            raise InputError(f"BERTScore needs an encoder such as BERT, and {model} is not one")
        layer = _BEST_LAYER.get(model.rpartition("/")[2], round(0.75 * config.num_hidden_layers))
        return partial(_best_match, checkpoint, min(layer, config.num_hidden_layers))

    card = Card(
        name,
        "How close the output's meaning is to a reference's, up to 1.",
        "Summarising, translation, paraphrase and answers that can be worded in many ways.",
        f"Pairs each token with the most similar in the other text, as {model} embeds them. "
        "The F1 for the best reference, without IDF or rescaling.",
        f"Scores crowd near the top, and a wrong number or a negation barely moves them. {_CUT}",
        needs_references=True,
    )
    return _candidate(card, prepare)


def _best_match(checkpoint: Checkpoint, layer: int, example: Example) -> float | None:
    def embed(text: str) -> Any:
        # The space makes RoBERTa read the first word as it does any other.
        encoded = checkpoint.encode(f" {text.strip()}".rstrip())
        states = checkpoint.run(encoded, output_hidden_states=True).hidden_states[layer][0].float()
        return states / states.norm(dim=-1, keepdim=True)

    def match(cosines: Any) -> float:
        # The markers at either end may be matched, but are not scored.
        if min(cosines.shape) <= 2:
            return 0.0
        return f1(float(cosines.amax(1)[1:-1].mean()), float(cosines.amax(0)[1:-1].mean()))

    references = [embed(each) for each in example.references if each.strip()]
    if not references:
        return None
    output = embed(example.output)
    return max(match(output @ reference.T) for reference in references)


def _perplexity(name: str, model: str) -> Candidate:
    def prepare() -> _Scorer:
        checkpoint = load(model, "AutoModelForCausalLM")
        from transformers import MODEL_FOR_MASKED_LM_MAPPING

        # BERT loads as a causal model, but sees the very tokens that it is to predict.
        config = checkpoint.model.config
        if type(config) in MODEL_FOR_MASKED_LM_MAPPING and not getattr(config, "is_decoder", False):
            raise InputError(f"Perplexity needs a causal language model, and {model} is not one")
        return partial(_surprise, checkpoint)

    card = Card(
        name,
        "Fluency: how surprising a language model finds the output. Lower is more fluent.",
        "Grammar and naturalness in any generated text.",
        f"The logarithm of the output's perplexity under {model}, since a few huge raw values "
        "would swamp a regression.",
        f"Dull and repetitive text does well, and the input is ignored. {_CUT}",
    )
    return _candidate(card, prepare)


def _surprise(checkpoint: Checkpoint, example: Example) -> float | None:
    text = (checkpoint.tokenizer.bos_token or "") + example.output
    ids = checkpoint.encode(text, special_tokens=False)["input_ids"]
    if ids.shape[1] < 2:
        return None
    return float(checkpoint.run({"input_ids": ids}, labels=ids).loss)


def _classifier(name: str, model: str, label: str, *, alone: bool) -> Candidate:
    def prepare() -> _Scorer:
        checkpoint = load(model, "AutoModelForSequenceClassification")
        column = _column(model, label, checkpoint.model.config.id2label)
        return partial(_classify, checkpoint, column, alone)

    card = Card(
        name,
        f"What {model} makes of the output{f', for its label {label}' if label else ''}.",
        "What the model was trained for: preference, toxicity, sentiment, relevance, entailment.",
        f"It reads the output {'alone' if alone else 'after the input'}. The score is a reward "
        "model's number, or a classifier's probability of the label (by default, its second).",
        f"It has the biases of its training data: see the model's own card. {_CUT}",
    )
    return _candidate(card, prepare)


def _column(model: str, label: str, labels: dict[int, str]) -> int:
    if not label and len(labels) <= 2:
        return max(labels)
    for column, known in labels.items():
        if known.casefold() == label.casefold():
            return column
    fault = f"has no label {label}" if label else "has several labels"
    raise InputError(f"{model} {fault}: write hf:MODEL#LABEL with one of {list(labels.values())}")


def _classify(checkpoint: Checkpoint, column: int, alone: bool, example: Example) -> float | None:
    if alone:
        encoded = checkpoint.encode(example.output)
    elif checkpoint.tokenizer.chat_template:
        turns = [
            {"role": "user", "content": example.input},
            {"role": "assistant", "content": example.output},
        ]
        chat = checkpoint.tokenizer.apply_chat_template(turns, tokenize=False)
        encoded = checkpoint.encode(chat, special_tokens=False)
    elif example.input:
        # Given "", a tokeniser would read the input as the text to be judged.
        encoded = checkpoint.encode(example.input, example.output or " ")
    else:
        encoded = checkpoint.encode(example.output)
    if not encoded["input_ids"].numel():
        return None
    logits = checkpoint.run(encoded).logits[0].float()
    problem = checkpoint.model.config.problem_type
    if len(logits) == 1 or problem == "regression":
        return float(logits[column])
    independent = problem == "multi_label_classification"
    return float((logits.sigmoid() if independent else logits.softmax(0))[column])
