"""Metrics that run a pretrained model. None is fetched or loaded unless the user names it."""

from tidegauge.errors import InputError
from tidegauge.judges.induction.bank.classifiers import CLASSIFIERS, any_classifier
from tidegauge.judges.induction.bank.embeddings import EMBEDDINGS
from tidegauge.judges.induction.bank.likelihood import LIKELIHOOD
from tidegauge.judges.induction.bank.questions import SUMMA_QA
from tidegauge.judges.induction.candidate import Candidate

RECIPES = {each.card.name: each for each in (*EMBEDDINGS, *LIKELIHOOD, SUMMA_QA, *CLASSIFIERS)}


def pretrained(name: str) -> Candidate | None:
    """The model loads at the first call of `score`, so `score([])` checks that it can."""
    kind, colon, model = name.partition(":")
    if kind not in RECIPES and not name.startswith("hf:"):
        return None
    if colon and not model.partition("#")[0].removesuffix("@output").strip():
        raise InputError(f"the metric {name} names no model: write {kind}:MODEL")
    recipe = any_classifier(model) if kind == "hf" else RECIPES[kind]
    return recipe.candidate(name, recipe.default_model if kind == "hf" or not model else model)
