"""The metrics that need no generating: the bank's own, pretrained models, and the user's."""

import importlib
import importlib.util
import inspect
import math
from collections.abc import Collection

from tidegauge.errors import InputError
from tidegauge.judges.induction.bank.features import FEATURES
from tidegauge.judges.induction.bank.observed import OBSERVED
from tidegauge.judges.induction.bank.pretrained import pretrained
from tidegauge.judges.induction.bank.published import PUBLISHED
from tidegauge.judges.induction.candidate import Candidate, Card, Example, one_by_one

BANK = (*FEATURES, *OBSERVED, *PUBLISHED)


def is_installed(candidate: Candidate) -> bool:
    return all(importlib.util.find_spec(library) for library in candidate.libraries)


def named(name: str, trusted: Collection[str]) -> Candidate:
    """A `module:function` is imported only if it is `trusted`, never on a saved file's word."""
    found = next((each for each in BANK if each.card.name == name), None) or pretrained(name)
    if found and not is_installed(found):
        extra = "bank" if found in BANK else "models"
        raise InputError(f"the metric {name} needs Tidegauge's extra `{extra}`", "missing_extra")
    if found:
        return found
    if ":" not in name:
        raise InputError(f"there is no metric {name!r}; your own is written module:function")
    if name not in trusted:
        raise InputError(f"{name} is your own code, so allow it by name: --metric {name}")
    return _own(name)


def precomputed(name: str) -> Candidate:
    elsewhere = "Computed elsewhere, and passed in `scores`."
    card = Card(name, elsewhere, "Unknown.", elsewhere, "Each row to be scored must bring it.")
    return Candidate(card, one_by_one(lambda example: example.scores.get(name)))


def _own(name: str) -> Candidate:
    module, _, attribute = name.partition(":")
    try:
        function = getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import {name}: {error}; is it on PYTHONPATH?") from error

    def score(example: Example) -> float | None:
        value = function(example.input, example.output)
        return float(value) if value is not None and math.isfinite(value) else None

    about = inspect.getdoc(function) or "It has no docstring."
    return Candidate(
        Card(name, about, "Yours.", f"{name}(input, output)", "Unknown."), one_by_one(score)
    )
