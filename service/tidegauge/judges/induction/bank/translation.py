"""Metrics from machine translation, through sacrebleu and nltk."""

from collections.abc import Sequence
from functools import cache, lru_cache
from types import SimpleNamespace

from tidegauge.judges.induction.bank.comparing import against_references, spaced, tokens
from tidegauge.judges.induction.candidate import Card, Example

_IBLEU_ALPHA = 0.9
_WORDING = "A good answer in other words scores low."


def _sentence_bleu(output: str, references: Sequence[str]) -> float:
    from sacrebleu.metrics.bleu import BLEU

    bleu = BLEU(effective_order=True)
    return bleu.sentence_score(spaced(output), [spaced(each) for each in references]).score


def _ibleu(example: Example) -> float:
    like_references = _sentence_bleu(example.output, example.references)
    like_input = _sentence_bleu(example.output, [example.input])
    return _IBLEU_ALPHA * like_references - (1 - _IBLEU_ALPHA) * like_input


def _chrf(example: Example) -> float:
    from sacrebleu.metrics.chrf import CHRF

    return float(CHRF().sentence_score(example.output, example.references).score)


def _gleu(example: Example) -> float:
    from nltk.translate.gleu_score import sentence_gleu

    return float(sentence_gleu(list(map(tokens, example.references)), tokens(example.output)))


def _nist(example: Example) -> float:
    from nltk.translate.nist_score import sentence_nist

    output = tokens(example.output)
    if not output:
        return 0.0
    # nltk divides by zero at an order that the output is too short to have.
    return float(sentence_nist(list(map(tokens, example.references)), output, min(5, len(output))))


@cache
def _stemmer() -> SimpleNamespace:
    from nltk.stem.porter import PorterStemmer

    return SimpleNamespace(stem=lru_cache(maxsize=16384)(PorterStemmer().stem))


def _meteor(example: Example) -> float:
    from nltk.translate.meteor_score import meteor_score

    # WordNet is a download, and scores must not vary with whether a machine happens to have it.
    no_synonyms = SimpleNamespace(synsets=lambda word: ())
    references, output = map(tokens, example.references), tokens(example.output)
    return float(meteor_score(references, output, stemmer=_stemmer(), wordnet=no_synonyms))


TRANSLATION = (
    against_references(
        Card(
            "BLEU",
            "How much of the output's wording is in the references, from 0 to 100.",
            "Translation, code generation and other tasks with few right wordings.",
            "Smoothed sentence BLEU: the precision of runs of one to four words against all "
            "references together, with a penalty for brevity.",
            f"Noisy on single sentences. {_WORDING}",
        ),
        lambda example: _sentence_bleu(example.output, example.references),
        "sacrebleu",
    ),
    against_references(
        Card(
            "CHRF",
            "How many character sequences the output shares with a reference, from 0 to 100.",
            "Translation, above all into inflected languages or scripts without spaces; code.",
            "chrF2: an F-score of runs of one to six characters that favours recall, "
            "against the best reference.",
            f"Words that look alike count as alike. {_WORDING}",
        ),
        _chrf,
        "sacrebleu",
    ),
    against_references(
        Card(
            "GLEU",
            "Overlap of wording with a reference, from 0 to 1.",
            "Translation and rewriting of single sentences, where it is steadier than BLEU.",
            "Google's GLEU: the lesser of precision and recall over runs of one to four tokens, "
            "against the best reference.",
            f"It is not the GLEU of grammar correction. {_WORDING}",
        ),
        _gleu,
        "nltk",
    ),
    against_references(
        Card(
            "NIST",
            "Overlap of wording with the references, in which rare words count for more.",
            "Translation and dialogue in which the informative terms matter most.",
            "The precision of runs of one to five tokens, each weighted by its information "
            "in this example's references, with a penalty for brevity.",
            "The weights come from one example and not a corpus, so longer references allow "
            "higher scores, and a reference of one word always gives 0.",
        ),
        _nist,
        "nltk",
    ),
    against_references(
        Card(
            "METEOR",
            "How well the output's words and their order match a reference, from 0 to 1.",
            "Translation, summarising and captioning, allowing for inflection.",
            "Aligns equal words, then equal stems; takes an F-score that favours recall, less "
            "a penalty for scattered matches, against the best reference.",
            "It leaves out WordNet's synonyms, so it runs below published scores. "
            "The stems are English.",
        ),
        _meteor,
        "nltk",
    ),
    against_references(
        Card(
            "IBLEU",
            "Likeness to the references without copying the input, from -10 to 90.",
            "Paraphrase, rewriting and simplification.",
            "0.9 of BLEU against the references, less 0.1 of BLEU against the input.",
            f"It also penalises names and terms that had to be copied. {_WORDING}",
        ),
        _ibleu,
        "sacrebleu",
    ),
)
