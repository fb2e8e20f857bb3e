"""The signs that come of how many terms a question or an answer shares with its evidence."""

import re
from collections.abc import Set

from tidegauge.attribution.evidence import Evidence
from tidegauge.attribution.lazy import lazy
from tidegauge.attribution.outcome import final_text
from tidegauge.attribution.signs.sighting import NOT_SHOWN, Sighting
from tidegauge.attribution.signs.terms import Vocabulary, terms_of, words_of
from tidegauge.vocabulary import Outcome

# The shares of terms found below which a text is apart from its evidence.
_QUESTION_APART = 0.34
_LONE_QUESTION_APART = 0.25
_ANSWER_APART = 0.25
_UNGROUNDED = 0.64
_FEWEST_TERMS = 3
_MOST_SENTENCES = 300  # More than a page shows.
_SPLITTING_PRICE = 40
_SENTENCE_END = re.compile(r"(?<=[.!?।؟])\s+|(?<=[。！？\n])")


class Texts:
    """A request's question, answer and evidence, each read into words at most once."""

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
        question = documents.without_stop_words(words_of(self._question, self._allowance))
        found, asked = documents.compare(question)
        if asked and found >= _QUESTION_APART * asked:
            return NOT_SHOWN
        answer = documents.without_stop_words(self._answer_words)
        used, said = documents.compare(answer)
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
        question = self._documents.without_stop_words(words_of(self._question, self._allowance))
        return _share_lacking(self._documents, question)

    def ungrounded_level(self) -> float | None:
        """The share of the answer's terms that its evidence lacks."""
        if not self._can_be_grounded:
            return None
        everything = Vocabulary(self._sources.words | self._rest.words)
        return _share_lacking(everything, self._sources.without_function_words(self._answer_words))

    def lacking_sentences(self) -> list[str]:
        """The sentences of the answer that would each be ungrounded."""
        answer = self._answer if self._answer and self._can_be_grounded else ""
        self._allowance.read([answer], _SPLITTING_PRICE)
        sentences = _SENTENCE_END.split(answer, _MOST_SENTENCES)[:_MOST_SENTENCES] if answer else []
        return [each.strip() for each in sentences if self._lack(words_of(each, self._allowance))]

    def _lack(self, words: Set[str]) -> tuple[int, int] | None:
        """The terms that the evidence lacks and all the terms, where the lack is too great."""
        sources = self._sources
        claims = sources.without_function_words(words)
        if len(claims) - sum(map(str.isdecimal, claims)) < _FEWEST_TERMS:
            return None  # It is little but figures, which have a check of their own.
        terms = terms_of(claims)
        # Most are grounded in the passages, which spares reading the rest.
        if _is_grounded(lacking := terms - sources.terms, terms):
            return None
        lacking -= self._rest.terms
        if _is_grounded(lacking, terms) or not sources.shares_script_with(claims):
            return None
        return len(lacking), len(terms)

    @property
    def _sources(self) -> Vocabulary:
        return self._documents if self._passages else self._rest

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

    @lazy
    def _answer_words(self) -> Set[str]:
        return words_of(self._answer or "", self._allowance)

    @lazy
    def _documents(self) -> Vocabulary:
        return Vocabulary.of(self._passages, self._allowance)

    @lazy
    def _rest(self) -> Vocabulary:
        """Of all that the model had, besides the passages."""
        tools = self.evidence.tools.values()
        calls = [f"{step.name or ''} {step.arguments or ''}" for step in tools]
        documents = self._documents if self._passages else None
        return Vocabulary.of(self.evidence.given + calls, self._allowance, documents)


def _share_lacking(evidence: Vocabulary, words: Set[str]) -> float | None:
    found, terms = evidence.compare(words)
    return 1 - found / terms if terms and evidence.shares_script_with(words) else None


def _is_grounded(lacking: Set[str], terms: Set[str]) -> bool:
    """A short answer may put a word or two its own way."""
    found = len(terms) - len(lacking)
    lacks_little = len(lacking) < min(found, _FEWEST_TERMS)
    return len(terms) < _FEWEST_TERMS or lacks_little or found >= _UNGROUNDED * len(terms)
