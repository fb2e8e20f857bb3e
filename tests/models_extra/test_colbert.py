"""Late interaction: its arithmetic on a tiny random model, and its use with ColBERTv2."""

import json

import pytest
import torch
import transformers
from safetensors.torch import save_file

from tests.support.command import cli
from tidegauge.errors import InputError
from tidegauge.judges.induction.colbert import encoder
from tidegauge.judges.induction.retrieval import COLBERT

WORDS = ["[PAD]", "[unused0]", "[unused1]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tide", "low", "."]


@pytest.fixture
def bert(tmp_path):
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(WORDS),
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=40,
        initializer_range=0.5,
    )
    config.save_pretrained(tmp_path)
    transformers.BertTokenizer(vocab={w: n for n, w in enumerate(WORDS)}).save_pretrained(tmp_path)
    return transformers.BertModel(config).eval()


def embed(bert, text, projection, unseen=0):
    ids = [WORDS.index(word) for word in text.split()]
    attended = torch.tensor([[1] * (len(ids) - unseen) + [0] * unseen])
    with torch.no_grad():
        states = bert(torch.tensor([ids]), attended).last_hidden_state[0] @ projection.T
    return states / states.norm(dim=1, keepdim=True)


@pytest.mark.parametrize(
    ("write", "file", "metadata", "masks", "unseen"),
    [
        (save_file, "model.safetensors", None, 28, 28),
        (torch.save, "pytorch_model.bin", {"query_maxlen": 6, "attend_to_mask_tokens": True}, 2, 0),
    ],
)
def test_colbert_marks_pads_projects_and_skips_punctuation(
    bert, tmp_path, write, file, metadata, masks, unseen
):
    projection = torch.randn(4, 16)
    weights = {f"bert.{name}": each for name, each in bert.state_dict().items()}
    write(weights | {"linear.weight": projection}, tmp_path / file)
    if metadata:
        (tmp_path / "artifact.metadata").write_text(json.dumps(metadata))
    query = embed(bert, "[CLS] [unused0] tide [SEP]" + " [MASK]" * masks, projection, unseen)
    document = embed(bert, "[CLS] [unused1] low . tide [SEP]", projection)[[0, 1, 2, 4, 5]]
    expected = sum(max(float(q @ d) for d in document) for q in query)
    search = encoder(str(tmp_path)).relevance
    assert search("tide", ["low. tide"]) == [pytest.approx(expected, rel=1e-4)]
    assert len(search("tide " * 99 + "\ud800", ["low " * 99, ""])) == 2


def test_a_plain_encoder_gets_no_markers_or_masks(bert, tmp_path):
    bert.save_pretrained(tmp_path)
    same, other = encoder(str(tmp_path)).relevance("low tide", ["low tide", "tide"])
    assert other < same == pytest.approx(len(["[CLS]", "low", "tide", "[SEP]"]))


def test_broken_metadata_is_an_error_that_names_the_model(bert, tmp_path):
    save_file(bert.state_dict() | {"linear.weight": torch.eye(16)}, tmp_path / "model.safetensors")
    (tmp_path / "artifact.metadata").write_text("{")
    with pytest.raises(InputError, match=f"cannot load the model {tmp_path}"):
        encoder(str(tmp_path))


@pytest.fixture
def induce(tmp_path, monkeypatch):
    monkeypatch.delenv("TIDEGAUGE_RETRIEVER")
    # Varied, so that more metrics can score them than a shortlist holds.
    outputs = "Low.", "The tide is low.\nIt turns at", "Tide tide tide tide.", "Extremely low."
    given = {"references": ["The tide is low."]}
    rows = (
        given
        | {"input": f"Tide {n}?", "output": outputs[n % 4], "evidence": "Low " * n, "label": n}
        for n in range(20)
    )
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    usual = "rows.jsonl", "--task", "Describe a photograph", "--out", "m", "--json"
    return lambda *options: cli("induce", *usual, *options, cwd=tmp_path)


def test_with_the_extra_colbert_is_the_default(induce):
    """Downloads ColBERTv2."""
    assert json.loads(induce().stdout)["retriever"] == COLBERT
    cards = ["Captions for images.", "The time that a request took.", "Spelling correction."]
    captions, *others = encoder(COLBERT).relevance("Describe a photograph", cards)
    assert captions > max(others)


def test_with_no_download_the_default_warns_and_a_named_model_fails(induce, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    fallen, named = induce(), induce("--retriever", COLBERT)
    assert json.loads(fallen.stdout)["retriever"] == "bm25"
    assert "warning: BM25 searched the bank in place of ColBERT" in fallen.stderr
    assert (named.returncode, f"cannot load the model {COLBERT}" in named.stderr) == (2, True)
