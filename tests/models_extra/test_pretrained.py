"""The `models` extra, whose PyTorch is gigabytes to install: `make test-models`."""

import math

import pytest
import torch
import transformers

from tidegauge.errors import InputError
from tidegauge.judges.induction.bank.pretrained import pretrained
from tidegauge.judges.induction.candidate import Example

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "tide", "is", "high", "low"]
ROW = Example("the tide", "is high", ("is low",))


@pytest.fixture
def save(tmp_path):
    """Saves a tiny model with random weights, and returns it."""

    def saved(architecture, chat_template=None, **settings):
        torch.manual_seed(0)
        kind = getattr(transformers, architecture)
        config = kind.config_class(
            vocab_size=len(WORDS),
            hidden_size=16,
            num_hidden_layers=2,
            num_attention_heads=2,
            max_position_embeddings=32,
            initializer_range=0.5,
            **settings,
        )
        model = kind(config).eval()
        model.save_pretrained(tmp_path)
        tokenizer = transformers.BertTokenizer(vocab={word: n for n, word in enumerate(WORDS)})
        tokenizer.chat_template = chat_template
        tokenizer.save_pretrained(tmp_path)
        return model

    return saved


@pytest.fixture
def ids():
    return lambda text: torch.tensor([[WORDS.index(word) for word in text.split()]])


def score(name, example=ROW):
    return pretrained(name).score([example])[0]


def test_bert_score_is_one_for_the_best_reference(save, tmp_path):
    save("BertModel")
    name = f"BERTScore:{tmp_path}"
    assert score(name, Example("", "is high", ("low", "is high"))) == pytest.approx(1)
    assert score(name) < 0.999
    assert score(name, Example("", "", ("low",))) == 0
    assert score(name, Example("", "is high")) is None


def test_a_model_that_guesses_evenly_has_the_perplexity_of_its_vocabulary(save, tmp_path):
    model = save("GPT2LMHeadModel")
    model.lm_head.weight.data.zero_()
    model.save_pretrained(tmp_path)
    assert score(f"Perplexity:{tmp_path}") == pytest.approx(math.log(len(WORDS)))
    assert score(f"Perplexity:{tmp_path}", Example("", "")) is None


def test_a_classifier_reads_the_pair_or_the_output_alone(save, tmp_path, ids):
    model = save("BertForSequenceClassification", id2label={0: "bad", 1: "fair", 2: "good"})
    second = torch.tensor([[0, 0, 0, 0, 1, 1, 1]])
    pair = model(ids("[CLS] the tide [SEP] is high [SEP]"), token_type_ids=second).logits[0]
    alone = model(ids("[CLS] is high [SEP]")).logits[0]
    assert score(f"hf:{tmp_path}#Good") == pytest.approx(pair.softmax(0)[2].item())
    assert score(f"hf:{tmp_path}#bad@output") == pytest.approx(alone.softmax(0)[0].item())
    for suffix in ("", "#great"):
        with pytest.raises(InputError, match="'bad', 'fair', 'good'"):
            score(f"hf:{tmp_path}{suffix}")


def test_a_reward_model_reads_its_chat_template(save, tmp_path, ids):
    template = "{% for turn in messages %}{{ turn.content }} [MASK] {% endfor %}"
    model = save("BertForSequenceClassification", template, num_labels=1)
    reward = model(ids("the tide [MASK] is high [MASK]")).logits.item()
    assert score(f"hf:{tmp_path}") == pytest.approx(reward)


@pytest.mark.parametrize(
    ("kind", "architecture"),
    [
        ("BERTScore", "BertModel"),
        ("Perplexity", "GPT2LMHeadModel"),
        ("hf", "BertForSequenceClassification"),
    ],
)
def test_long_and_broken_text_is_scored(kind, architecture, save, tmp_path):
    save(architecture)
    text = "\ud800 潮 the tide " * 500
    assert math.isfinite(score(f"{kind}:{tmp_path}", Example(text, text, (text,))))


@pytest.mark.parametrize(
    ("kind", "cause"), [("hf", "no weights for"), ("Perplexity", "causal language model")]
)
def test_a_model_of_the_wrong_kind_is_refused(kind, cause, save, tmp_path):
    save("BertForMaskedLM")
    with pytest.raises(InputError, match=cause):
        score(f"{kind}:{tmp_path}")


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot load the model"):
        score(f"hf:{tmp_path}")


def test_code_that_comes_with_a_model_is_never_run(tmp_path):
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    (tmp_path / "config.json").write_text(
        '{"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}'
    )
    with pytest.raises(InputError, match="custom code"):
        score(f"hf:{tmp_path}")
    assert not (tmp_path / "ran").exists()
