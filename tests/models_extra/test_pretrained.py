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
    assert score(f"hf:{tmp_path}") == score(f"GRMRewardModel:{tmp_path}") == pytest.approx(reward)


@pytest.mark.parametrize(
    ("kind", "architecture"),
    [
        ("BERTScore", "BertModel"),
        *((kind, "BertForMaskedLM") for kind in ("MOVERScore", "YiSi", "ParaScore", "InfoLM")),
        ("SummaQA", "BertForQuestionAnswering"),
        ("Perplexity", "GPT2LMHeadModel"),
        ("hf", "BertForSequenceClassification"),
    ],
)
def test_long_and_broken_text_is_scored(kind, architecture, save, tmp_path):
    save(architecture)
    text = "\ud800 潮 the tide 7. " * 500
    assert math.isfinite(score(f"{kind}:{tmp_path}", Example(text, text, (text,))))


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("hf", "no weights for"),
        ("SummaQA", "no weights for"),
        ("BARTScore", "cannot load the model"),
        ("Perplexity", "causal language model"),
    ],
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


@pytest.mark.parametrize("kind", ["MOVERScore", "YiSi", "InfoLM"])
def test_the_best_reference_counts_and_a_blank_one_does_not(kind, save, tmp_path):
    save("BertForMaskedLM")
    name, top = f"{kind}:{tmp_path}", 0 if kind == "InfoLM" else 1
    assert score(name, Example("", "is high", ("low", "is high"))) == pytest.approx(top, abs=1e-5)
    assert score(name) < top - 0.001
    assert score(name, Example("", "is high", (" ",))) is None
    assert score(name, Example("", "", ("low",))) == {"MOVERScore": -1, "YiSi": 0}.get(kind)


def test_yisi_weighs_rare_tokens_and_recall_more(save, tmp_path, ids):
    model = save("BertModel")
    output, reference = (model(ids(f"[CLS] {t} [SEP]"))[0][0] for t in ("high", "is low"))
    cosines = torch.cosine_similarity(output[:, None], reference[None], dim=-1)
    rare = 1 + math.log(3 / 2)
    precision = cosines[1].max().item()
    recall = (cosines[:, 1].max() + rare * cosines[:, 2].max()).item() / (1 + rare)
    found = score(f"YiSi:{tmp_path}", Example("is", "high", ("is low",)))
    assert found == pytest.approx(1 / (0.8 / recall + 0.2 / precision), abs=1e-5)


@pytest.mark.parametrize(
    ("output", "bonus"),
    [("the tide is high", -0.05), ("the tide is low", -1 / 560), ("low", 0.0175)],
)
def test_para_score_adds_the_change_from_the_input_to_bert_score(output, bonus, save, tmp_path):
    save("BertModel")
    source = "the tide is high"
    row = Example(source, output, (output,))
    similarity = score(f"BERTScore:{tmp_path}", Example("", output, (source,)))
    assert score(f"ParaScoreFree:{tmp_path}", row) == pytest.approx(similarity + bonus)
    assert score(f"ParaScore:{tmp_path}", row) == pytest.approx(1 + bonus)
    assert score(f"ParaScoreFree:{tmp_path}", Example("", output)) is None


def test_info_lm_compares_the_mean_predictions_for_masked_tokens(save, tmp_path, ids):
    model = save("BertForMaskedLM")

    def predicted(word):
        first = model(ids(f"[CLS] [MASK] {word} [SEP]")).logits[0, 1]
        second = model(ids("[CLS] is [MASK] [SEP]")).logits[0, 2]
        return (4 * torch.stack([first, second])).double().softmax(1).mean(0)

    output, reference = predicted("high"), predicted("low")
    divergence = (reference * (reference / output).log()).sum().item()
    assert score(f"InfoLM:{tmp_path}") == pytest.approx(-divergence, rel=1e-3)


def test_bart_score_averages_both_directions(save, tmp_path, ids):
    sizes = {"decoder_layers": 1, "decoder_attention_heads": 2, "init_std": 0.5}
    model = save("BartForConditionalGeneration", **sizes)
    high, low = ids("[CLS] is high [SEP]"), ids("[CLS] is low [SEP]")
    loss = model(high, labels=low).loss + model(low, labels=high).loss
    assert score(f"BARTScore:{tmp_path}") == pytest.approx(-loss.item() / 2)


@pytest.mark.parametrize(
    ("kind", "label", "reads"),
    [
        ("Toxicity", "toxic", "@output"),
        ("Sentiment", "POSITIVE", "@output"),
        ("FactCC", "CORRECT", ""),
    ],
)
def test_a_named_classifier_finds_its_label(kind, label, reads, save, tmp_path):
    save("BertForSequenceClassification", id2label={0: label, 1: "other"})
    expected = score(f"hf:{tmp_path}#{label}{reads}")
    assert score(f"{kind}:{tmp_path}") == expected
    assert score(f"{kind}:{tmp_path}#other") == pytest.approx(1 - expected, abs=1e-6)


def test_a_named_classifier_never_guesses_its_label(save, tmp_path):
    save("BertForSequenceClassification", id2label={0: "spam", 1: "ham"})
    with pytest.raises(InputError, match="write Toxicity:MODEL#LABEL"):
        score(f"Toxicity:{tmp_path}")


def test_fact_cc_checks_against_the_evidence_before_the_input(save, tmp_path):
    save("BertForSequenceClassification", id2label={0: "CORRECT", 1: "INCORRECT"})
    name = f"FactCC:{tmp_path}"
    assert score(name, Example("low", "is high", evidence="the tide")) == score(name)
    assert score(name, Example("", "is high")) is None


def test_summa_qa_counts_the_names_and_numbers_that_can_be_recovered():
    source = "Marie Curie moved to Paris in 1891."
    outputs = (source, "Marie Curie moved.", "Bananas are yellow.", "")
    whole, part, unrelated, empty = (score("SummaQA", Example(source, each)) for each in outputs)
    assert whole > part > unrelated == empty == 0
    assert score("SummaQA", Example("it is raining", "it rains")) is None
