"""Which retriever searches the bank. The real ColBERT is tested in tests/models_extra."""

import json
from types import SimpleNamespace

import pytest

from tidegauge.config.judges import JudgeSettings
from tidegauge.errors import InputError
from tidegauge.judges.induction import colbert
from tidegauge.judges.induction.candidate import Candidate, Card, Example
from tidegauge.judges.induction.labelled import Labelled, Labels
from tidegauge.judges.induction.pipeline import Brief, induce
from tidegauge.judges.induction.retrieval import AUTO, BM25, COLBERT, KEPT, retrieve
from tidegauge.judges.llm import Model

BANK = [
    Candidate(Card(f"m{n}", "Tides" if n == 35 else "Wind", "", "", ""), list) for n in range(40)
]


def names(shortlist):
    return [each.card.name for each in shortlist.candidates]


@pytest.fixture
def hub(monkeypatch):
    """As if the extra were installed. Each model in the set likes later cards better."""
    models = {COLBERT}

    def encoder(name):
        if name not in models:
            raise InputError(f"cannot load the model {name}: no connection")
        return SimpleNamespace(relevance=lambda _, documents: list(range(len(documents))))

    monkeypatch.setattr(colbert, "LIBRARIES", ())
    monkeypatch.setattr(colbert, "encoder", encoder)
    return models


def test_without_the_extra_bm25_searches_and_says_nothing(monkeypatch):
    monkeypatch.setattr(colbert, "LIBRARIES", ("not_installed",))
    found = retrieve("tides", BANK, None, AUTO)
    assert (found.retriever, names(found)[0], found.warnings) == (BM25, "m35", [])


def test_with_the_extra_colbert_searches_and_the_model_reranks(hub, model):
    model.script = lambda shown: json.dumps({"metrics": ["m2", "unknown"]})
    found = retrieve("tides", BANK, Model(JudgeSettings(**model.judge)), AUTO)
    assert (found.retriever, names(found)[:3]) == (COLBERT, ["m2", "m39", "m38"])
    assert len(found.candidates) == KEPT
    assert retrieve("tides", BANK, None, BM25).retriever == BM25


def test_the_default_model_gives_way_to_bm25_with_a_warning(hub):
    hub.clear()
    found = retrieve("tides", BANK, None, AUTO)
    assert (found.retriever, names(found)[0]) == (BM25, "m35")
    assert "no connection" in found.warnings[0]


def test_no_model_is_loaded_if_every_card_will_be_kept(hub):
    hub.clear()
    found = retrieve("tides", BANK[:KEPT], None, AUTO)
    assert (found.retriever, len(found.candidates), found.warnings) == (None, KEPT, [])
    assert retrieve("tides", BANK[:KEPT], None, BM25).retriever == BM25


def test_a_named_model_that_cannot_load_fails_before_any_call(hub, model):
    labels = Labels([Labelled(Example(f"Q{n}", "A"), n, str(n)) for n in range(30)])
    with pytest.raises(InputError, match="cannot load the model gone"):
        induce(labels, Brief("tides", retriever="gone"), Model(JudgeSettings(**model.judge)))
    assert model.requests == []
