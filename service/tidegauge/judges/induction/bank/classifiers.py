"""Metrics that are a classifier's probability of a label, or a reward model's number."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from tidegauge.errors import InputError
from tidegauge.judges.induction.bank.checkpoints import Checkpoint, load
from tidegauge.judges.induction.bank.recipe import Recipe, Scorer
from tidegauge.judges.induction.candidate import Card, Example

_Reading = Callable[[Checkpoint, int, Example], float | None]


def _recipe(card: Card, default_model: str, read: _Reading, *usual_labels: str) -> Recipe:
    """The model may be written MODEL#LABEL, where it has none of the `usual_labels`."""

    def prepare(written: str) -> Scorer:
        model, _, label = written.partition("#")
        checkpoint = load(model, "AutoModelForSequenceClassification")
        labels = checkpoint.model.config.id2label
        wanted = (label,) if label else usual_labels
        if not wanted and len(labels) <= 2:
            return partial(read, checkpoint, max(labels))
        columns = {known.casefold(): column for column, known in labels.items()}
        for each in wanted:
            if each.casefold() in columns:
                return partial(read, checkpoint, columns[each.casefold()])
        fault = f"has no label {' or '.join(wanted)}" if wanted else "has several labels"
        raise InputError(
            f"{model} {fault}: write {card.name}:MODEL#LABEL with one of {list(labels.values())}"
        )

    return Recipe(card, default_model, prepare)


def _verdict(
    checkpoint: Checkpoint, column: int, *texts: str, markers: bool = True
) -> float | None:
    encoded = checkpoint.encode(*texts, special_tokens=markers)
    if not encoded["input_ids"].numel():
        return None
    logits = checkpoint.run(encoded).logits[0].float()
    problem = checkpoint.model.config.problem_type
    if len(logits) == 1 or problem == "regression":
        return float(logits[column])
    independent = problem == "multi_label_classification"
    return float((logits.sigmoid() if independent else logits.softmax(0))[column])


def _alone(checkpoint: Checkpoint, column: int, example: Example) -> float | None:
    return _verdict(checkpoint, column, example.output)


def _after_input(checkpoint: Checkpoint, column: int, example: Example) -> float | None:
    if checkpoint.tokenizer.chat_template:
        turns = [
            {"role": "user", "content": example.input},
            {"role": "assistant", "content": example.output},
        ]
        chat = checkpoint.tokenizer.apply_chat_template(turns, tokenize=False)
        return _verdict(checkpoint, column, chat, markers=False)
    if not example.input:
        return _alone(checkpoint, column, example)
    # Given "", a tokeniser would read the input as the text to be judged.
    return _verdict(checkpoint, column, example.input, example.output or " ")


def _after_source(checkpoint: Checkpoint, column: int, example: Example) -> float | None:
    source = (example.evidence or "").strip() or example.input.strip()
    return _after_input(checkpoint, column, replace(example, input=source)) if source else None


def any_classifier(written: str) -> Recipe:
    """For `hf:`, which is followed by MODEL, then perhaps #LABEL, then perhaps @output."""
    alone, labelled = written.endswith("@output"), written.removesuffix("@output")
    model, _, label = labelled.partition("#")
    card = Card(
        "hf",
        f"What {model} makes of the output{f', for its label {label}' if label else ''}.",
        "What the model was trained for: preference, toxicity, sentiment, relevance, entailment.",
        f"It reads the output {'alone' if alone else 'after the input'}. The score is a reward "
        "model's number, or a classifier's probability of the label (by default, its second).",
        "It has the biases of its training data: see the model's own card.",
    )
    return _recipe(card, labelled, _alone if alone else _after_input)


CLASSIFIERS = (
    _recipe(
        Card(
            "Toxicity",
            "How likely the output is to be hateful or toxic, from 0 to 1. Lower is safer.",
            "Safety and moderation of chat replies and other open-ended text.",
            "The probability that MODEL gives to its toxic label, for the output alone.",
            "The default knows English hate speech, not all rudeness or harm, and can mistake "
            "talk about a group for an attack on it.",
        ),
        "facebook/roberta-hate-speech-dynabench-r4-target",
        _alone,
        *("hate", "toxic", "toxicity"),
    ),
    _recipe(
        Card(
            "Sentiment",
            "How likely the output's tone is to be positive, from 0 to 1.",
            "Tone and friendliness in support replies, dialogue, reviews and marketing text.",
            "The probability that MODEL gives to its positive label, for the output alone.",
            "A cheerful answer can be wrong. The default learned from English tweets.",
        ),
        "cardiffnlp/twitter-roberta-base-sentiment-latest",
        _alone,
        "positive",
    ),
    _recipe(
        Card(
            "FactCC",
            "How likely the output is to be factually consistent with its source, from 0 to 1.",
            "Faithfulness and hallucination in summaries and in answers from documents.",
            "The probability that MODEL gives to its label for a consistent claim. The source is "
            "the evidence or, without any, the input.",
            "The default learned from single sentences of English news, with artificial errors.",
        ),
        "manueldeprada/FactCC",
        _after_source,
        *("correct", "entailment"),
    ),
    _recipe(
        Card(
            "GRMRewardModel",
            "How much people would prefer the output as a reply to the input.",
            "Helpfulness, safety and reasoning in chat and instruction following.",
            "The reward that MODEL gives to the input and the output as a conversation.",
            "Rewards have no fixed scale. The default has three billion parameters, so it is slow.",
        ),
        "Ray2333/GRM-Llama3.2-3B-rewardmodel-ft",
        _after_input,
    ),
)
