import sys

import pytest

from tidegauge.errors import InputError
from tidegauge.judges.induction.bank.pretrained import pretrained


@pytest.mark.parametrize("name", ["BLEU", "hf", "bertscore", "other:model", ""])
def test_other_names_are_not_pretrained(name):
    assert pretrained(name) is None


@pytest.mark.parametrize("name", ["BERTScore", "Perplexity:a/b", "hf:a/b#good"])
def test_naming_a_metric_loads_nothing_and_scoring_asks_for_the_extra(name, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    candidate = pretrained(name)
    assert candidate.card.name == name
    with pytest.raises(InputError, match=r"tidegauge\[models\]"):
        candidate.score([])


@pytest.mark.parametrize("name", ["hf:", "hf:#good", "Perplexity:"])
def test_a_name_without_its_model_is_refused(name):
    with pytest.raises(InputError, match="names no model"):
        pretrained(name)
