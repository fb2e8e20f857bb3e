"""The signs that come of how many terms a question or an answer shares with its evidence."""

import re
from collections.abc import Collection
from itertools import filterfalse, islice

from tidegauge.attribution.evidence import Evidence
from tidegauge.attribution.lazy import lazy
from tidegauge.attribution.outcome import final_text
from tidegauge.attribution.signs.sighting import NOT_SHOWN, Sighting
from tidegauge.attribution.signs.stop_words import function_words, language_of, stop_words
from tidegauge.attribution.signs.terms import Vocabulary, terms_of, words_of
from tidegauge.vocabulary import Outcome

# The shares of terms found below which a text is apart from its evidence.
_QUESTION_APART = 0.34
_LONE_QUESTION_APART = 0.25
_ANSWER_APART = 0.25
_UNGROUNDED = 0.64
_FEWEST_TERMS = 3
_TELLING_WORDS = 24  # So many of an answer's show its language without the documents' help.
_MOST_SENTENCES = 300  # More than a page shows.
_SPLITTING_PRICE = 40
_SENTENCE_END = re.compile(r"(?<=[.!?।؟])\s+|(?<=[。！？\n])")


class Texts:
    """A request's question, answer and evidence, each read at most once."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self._allowance = evidence, evidence.allowance
        self._passages = [
            each.text for each in evidence.documents if each.text and not each.text.isspace()
        ]
        is_answer = evidence.outcome is Outcome.ANSWERED
        self._answer = final_text(evidence.trace) if is_answer else None

    def off_topic(self) -> Sighting | None:
        """An answer that uses the documents clears them: "and for children?" names no topic."""
        if not self._passages:
            return None
        documents = self._documents
        asked = len(question := self._topics(words_of(self._question, self._allowance)))
        found = asked - len(documents.lacking(question))
        if asked and found >= _QUESTION_APART * asked:
            return NOT_SHOWN
        said = len(answer := self._topics(self._answer_words))
        used = said - len(documents.lacking(answer))
        if said:
            is_apart = used < _ANSWER_APART * said and (asked or said >= _FEWEST_TERMS)
        else:
            is_apart = found < _LONE_QUESTION_APART * asked
        if not (is_apart and documents.shares_script_with(question or answer)):
            return NOT_SHOWN
        seen = f"the documents have {found} of the question's {asked} terms"
        seen += f", and {used} of the answer's {said}" if said else ""
        return Sighting(True, seen, max(self.evidence.retrievals))

    def ungrounded(self) -> Sighting | None:
        if not self._can_be_grounded:
            return None
        if not (lack := self._lack(self._answer_words)):
            return NOT_SHOWN
        seen = "its evidence lacks {} of its {} terms".format(*lack)
        return Sighting(True, seen, max(self.evidence.generations, default=None))

    def off_topic_level(self) -> float | None:
        """The share of the question's terms that the documents lack."""
        if not self._passages:
            return None
        question = self._topics(words_of(self._question, self._allowance))
        return _share_lacking(self._documents, question)

    def ungrounded_level(self) -> float | None:
        """The share of the answer's terms that its evidence lacks."""
        if not self._can_be_grounded:
            return None
        claims = self._claims(self._answer_words)
        return _share_lacking(Vocabulary(self._passages + self._given, self._allowance), claims)

    def lacking_sentences(self) -> list[str]:
        """The sentences of the answer that would each be ungrounded."""
        answer = self._answer if self._answer and self._can_be_grounded else ""
        self._allowance.read([answer], _SPLITTING_PRICE)
        sentences = _SENTENCE_END.split(answer, _MOST_SENTENCES)[:_MOST_SENTENCES] if answer else []
        return [each.strip() for each in sentences if self._lack(words_of(each, self._allowance))]

    def _lack(self, words: list[str]) -> tuple[int, int] | None:
        """The terms that the evidence lacks and all the terms, where the lack is too great."""
        claims = self._claims(words)
        if _are_little_but_figures(claims):  # Those have a check of their own.
            return None
        # Most are grounded in the passages, which spares reading the rest.
        sources = self._documents if self._passages else self._rest
        lacking = sources.lacking(claims)
        if self._passages and not _is_grounded(len(lacking), len(claims)):
            lacking = self._rest.lacking(lacking)
        if _is_grounded(len(lacking), len(claims)) or not sources.shares_script_with(claims):
            return None
        return len(lacking), len(claims)

    def _topics(self, words: list[str]) -> set[str]:
        return terms_of(words, stop_words(self._language))

    def _claims(self, words: list[str]) -> set[str]:
        return terms_of(words, function_words(self._language))

    @property
    def _can_be_grounded(self) -> bool:
        evidence = self.evidence
        in_prompt = evidence.documents and evidence.prompt
        return bool(self._answer and (self._passages or evidence.tool_results or in_prompt))

    @property
    def _question(self) -> str:
        """Where the input is a whole prompt, the search's query is the only question there is."""
        asked = self.evidence.trace.input
        if asked and not any(passage[:80].strip() in asked for passage in self._passages[:20]):
            return asked
        return "\n".join(step.query or "" for step in self.evidence.retrievals.values())

    @property
    def _given(self) -> list[str]:
        """All that the model had, and its calls."""
        tools = self.evidence.tools.values()
        return self.evidence.given + [f"{step.name or ''} {step.arguments or ''}" for step in tools]

    @lazy
    def _answer_words(self) -> list[str]:
        return words_of(self._answer or "", self._allowance)

    @lazy
    def _language(self) -> str:
        """Not by the question, which an app may wrap in English instructions."""
        words = self._answer_words[:_TELLING_WORDS]
        if len(words) < _TELLING_WORDS and self._passages:
            words += self._documents.sample()
        return language_of(words)

    @lazy
    def _documents(self) -> Vocabulary:
        return Vocabulary(self._passages, self._allowance)

    @lazy
    def _rest(self) -> Vocabulary:
        return Vocabulary(self._given, self._allowance, besides=self._passages)


def _share_lacking(evidence: Vocabulary, terms: Collection[str]) -> float | None:
    can_tell = terms and evidence.shares_script_with(terms)
    return len(evidence.lacking(terms)) / len(terms) if can_tell else None


def _are_little_but_figures(terms: Collection[str]) -> bool:
    others = filterfalse(str.isdecimal, map(str.strip, terms))
    return len(list(islice(others, _FEWEST_TERMS))) < _FEWEST_TERMS


def _is_grounded(lacking: int, terms: int) -> bool:
    """A short answer may put a word or two its own way."""
    found = terms - lacking
    return lacking < min(found, _FEWEST_TERMS) or found >= _UNGROUNDED * terms
