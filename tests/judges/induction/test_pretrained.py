import re
import sys
from pathlib import Path

import numpy as np
import pytest

from tidegauge.errors import InputError
from tidegauge.judges.induction.bank.embeddings import earth_movers_distance
from tidegauge.judges.induction.bank.pretrained import RECIPES, pretrained
from tidegauge.judges.induction.bank.published import PUBLISHED

PAGE = (Path(__file__).parents[3] / "docs/metric-bank.md").read_text()


@pytest.mark.parametrize("name", ["BLEU", "hf", "bertscore", "other:model", ""])
def test_other_names_are_not_pretrained(name):
    assert pretrained(name) is None


@pytest.mark.parametrize("name", [*RECIPES, "Perplexity:a/b", "hf:a/b#good"])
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


def test_a_card_names_the_model_in_use():
    for kind, recipe in RECIPES.items():
        assert recipe.default_model in pretrained(kind).card.how
        assert "own/model" in pretrained(f"{kind}:own/model").card.how


def test_the_earth_mover_splits_a_heap_where_it_must():
    sources, targets = np.array([[0.0], [6.0]]), np.array([[0.0], [2.0], [6.0]])
    assert earth_movers_distance(sources, targets) == pytest.approx(2 / 6 + 4 / 6)


def table_under(heading):
    rows = re.search(rf"## {heading}\n.*?\|---\|\n(.*?)(\n\n|$)", PAGE, re.DOTALL)[1]
    cells = [row.split("|")[1:] for row in rows.splitlines()]
    return {name.strip(" `"): row[1] for row in cells for name in row[0].split(",")}


def test_the_manual_accounts_for_each_of_the_papers_48_metrics_once():
    without_model = table_under("Published metrics that need no model")
    with_model = table_under("Pretrained models")
    elsewhere = table_under("Metrics to compute elsewhere")
    assert without_model.keys() == {each.card.name for each in PUBLISHED}
    assert {name: model.strip(" `") for name, model in with_model.items()} == {
        name: recipe.default_model for name, recipe in RECIPES.items()
    }
    by_name = len(without_model) + len(with_model)
    assert by_name >= 32
    assert f"{by_name} are here by name" in PAGE
    assert len(without_model | with_model | elsewhere) == by_name + len(elsewhere) == 48
