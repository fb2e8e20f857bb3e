"""Metrics from the probabilities that a language model gives to tokens."""

from functools import lru_cache, partial
from typing import Any

from tidegauge.errors import InputError
from tidegauge.judges.induction.bank.checkpoints import Checkpoint, load
from tidegauge.judges.induction.bank.recipe import Recipe, Scorer
from tidegauge.judges.induction.candidate import Card, Example

_TEMPERATURE = 0.25
# InfoLM reads a text once for each of its tokens, so its time grows with the square of this.
_INFOLM_TOKENS = 128
_MASKED_AT_ONCE = 8


def _perplexity(model: str) -> Scorer:
    checkpoint = load(model, "AutoModelForCausalLM")
    from transformers import MODEL_FOR_MASKED_LM_MAPPING

    # BERT loads as a causal model, but sees the very tokens that it is to predict.
    config = checkpoint.model.config
    if type(config) in MODEL_FOR_MASKED_LM_MAPPING and not getattr(config, "is_decoder", False):
        raise InputError(f"Perplexity needs a causal language model, and {model} is not one")
    return partial(_surprise, checkpoint)


def _surprise(checkpoint: Checkpoint, example: Example) -> float | None:
    text = (checkpoint.tokenizer.bos_token or "") + example.output
    ids = checkpoint.encode(text, special_tokens=False)["input_ids"]
    if ids.shape[1] < 2:
        return None
    return float(checkpoint.run({"input_ids": ids}, labels=ids).loss)


def _bart_score(model: str) -> Scorer:
    checkpoint = load(model, "AutoModelForSeq2SeqLM")

    def likelihood(source: str, target: str) -> float:
        given, written = (checkpoint.encode(each)["input_ids"] for each in (source, target))
        return -float(checkpoint.run({"input_ids": given}, labels=written).loss)

    return lambda example: max(
        (likelihood(each, example.output) + likelihood(example.output, each)) / 2
        for each in example.references
    )


def _info_lm(model: str) -> Scorer:
    checkpoint = load(model, "AutoModelForMaskedLM")
    if checkpoint.model.config.is_encoder_decoder or not checkpoint.tokenizer.mask_token:
        raise InputError(f"InfoLM needs a masked language model, and {model} is not one")
    return partial(_divergence, checkpoint)


def _divergence(checkpoint: Checkpoint, example: Example) -> float | None:
    output = _predictions(checkpoint, example.output)
    references = [_predictions(checkpoint, each) for each in example.references]
    if output is None:
        return None
    return max(
        (float((each.exp() * (output - each)).sum()) for each in references if each is not None),
        default=None,
    )


@lru_cache(maxsize=256)
def _predictions(checkpoint: Checkpoint, text: str) -> Any:
    """The logarithm of the mean distribution over the vocabulary, masking each token in turn."""
    import torch

    ids = checkpoint.encode(text, most_tokens=_INFOLM_TOKENS)["input_ids"]
    if ids.shape[1] <= 2:
        return None
    found = []
    for places in torch.arange(1, ids.shape[1] - 1).split(_MASKED_AT_ONCE):
        copies, rows = ids.repeat(len(places), 1), torch.arange(len(places))
        copies[rows, places] = checkpoint.tokenizer.mask_token_id
        logits = checkpoint.run({"input_ids": copies}).logits[rows, places].float()
        # In logarithms, since at this temperature most probabilities would round to 0.
        found.append((logits / _TEMPERATURE).log_softmax(-1))
    return torch.cat(found).logsumexp(0).log_softmax(0)


LIKELIHOOD = (
    Recipe(
        Card(
            "Perplexity",
            "Fluency: how surprising a language model finds the output. Lower is more fluent.",
            "Grammar and naturalness in any generated text.",
            "The logarithm of the output's perplexity under MODEL, since a few huge raw values "
            "would swamp a regression.",
            "Dull and repetitive text does well, and the input is ignored.",
        ),
        "openai-community/gpt2-large",
        _perplexity,
    ),
    Recipe(
        Card(
            "BARTScore",
            "How readily the output and a reference are rewritten as each other, up to 0.",
            "Summarising, translation and text written from data: content and fluency together.",
            "The mean log probability of a token when MODEL writes the output from a reference, "
            "averaged with the reverse. The best reference counts.",
            "It favours the style that the model was trained to write. The default knows English.",
            needs_references=True,
        ),
        "facebook/bart-large-cnn",
        _bart_score,
    ),
    Recipe(
        Card(
            "InfoLM",
            "How alike the words are that the output and a reference call to mind, up to 0.",
            "Summarising and text written from data, where synonyms should count.",
            "Masks each token in turn and averages what MODEL predicts there. Minus the "
            "Kullback-Leibler divergence of the best reference's average from the output's.",
            f"It is slow, reads {_INFOLM_TOKENS} tokens at most, and barely notices word order.",
            needs_references=True,
        ),
        "google-bert/bert-base-uncased",
        _info_lm,
    ),
)
