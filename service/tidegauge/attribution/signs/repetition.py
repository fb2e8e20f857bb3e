"""The signs of something being done again: a call by the agent, a question by the user."""

import re
from collections import Counter
from collections.abc import Iterator

from tidegauge.attribution.calls import Call, call_of
from tidegauge.attribution.evidence import Evidence, excerpt
from tidegauge.attribution.signs.sighting import NOT_SHOWN, Sighting
from tidegauge.attribution.signs.stop_words import function_words, language_of, stop_words
from tidegauge.attribution.signs.terms import terms_of, words_of
from tidegauge.traces.steps import Retrieval, Tool
from tidegauge.traces.tool_results import payload
from tidegauge.traces.trace import Trace

_LOOP = 3  # Making a call twice is an ordinary check or retry.
_MOST = 0.6  # Of one turn's terms, in the other.
_FEWEST_TERMS = 2
_FEWEST_WORDS = 3
_RESULT_PRICE = 50
_NUMBER = re.compile(r"\d+")


def looping(evidence: Evidence) -> Sighting | None:
    if not _calls_tools(evidence):
        return None
    if len(evidence.tools) + len(evidence.retrievals) < _LOOP:
        return NOT_SHOWN
    name, times = _most_repeated(evidence, _LOOP)
    if times < _LOOP:
        return NOT_SHOWN
    seen = f"{excerpt(name or 'a tool')} was called {times} times alike"
    return Sighting(True, seen, max(evidence.selections, default=None))


def looping_level(evidence: Evidence) -> float | None:
    """How many times the most repeated call was made with one result."""
    return max(_most_repeated(evidence, 2)[1], 1) if _calls_tools(evidence) else None


def _calls_tools(evidence: Evidence) -> bool:
    searches, named = evidence.retrievals.values(), evidence.settings.retriever_tools
    return bool(evidence.tools or (named and any(each.name in named for each in searches)))


def _most_repeated(evidence: Evidence, fewest: int) -> tuple[str | None, int]:
    """Only the results of a call that was made `fewest` times are worth reading."""
    evidence.pay_for_calls()
    evidence.allowance.read(evidence.tool_results, _RESULT_PRICE)
    calls = list(_calls(evidence, fewest))
    made = Counter(call for call, _ in calls)
    alike = Counter((call, _result(step)) for call, step in calls if made[call] >= fewest)
    return next(((name, times) for ((name, _), _), times in alike.most_common(1)), (None, 0))


def _calls(evidence: Evidence, fewest: int) -> Iterator[tuple[Call, Tool | Retrieval]]:
    """Retries that the app planned for, or that got through in the end, are no loop."""
    used = Counter(step.name for step in evidence.tools.values())
    calls = [(call_of(s), s) for s in evidence.tools.values() if used[s.name] >= fewest]
    succeeded = {call for call, step in calls if not step.error}
    for call, step in calls:
        is_retry = step.max_attempts is not None or call in succeeded
        if (step.error and not is_retry) or (not step.error and step.result is not None):
            yield call, step
    for search in evidence.retrievals.values():
        if search.name in evidence.settings.retriever_tools and search.documents is not None:
            yield (search.name, search.query or ""), search


def _result(step: Tool | Retrieval) -> str:
    if isinstance(step, Retrieval):
        return repr(step.documents)
    return step.error or repr(payload(step.result))


def _last_turns(trace: Trace) -> tuple[str, str] | None:
    turns = [turn.text for turn in trace.conversation or () if turn.role == "user"]
    if len(turns) < 2:
        return None
    before, last = turns[-2:]
    # The app may have wrapped the input in a prompt.
    return before, trace.input if trace.input and trace.input in last else last


def asked_again_level(evidence: Evidence) -> float | None:
    """The share of the terms of the user's turn before that their last turn has too."""
    if not (turns := _last_turns(evidence.trace)):
        return None
    old, new = (words_of(turn, evidence.allowance) for turn in turns)
    kept, earlier = _shared(terms_of(old, function_words(language_of(old + new))), new)
    return kept / earlier if earlier else None


def asked_again(evidence: Evidence) -> Sighting | None:
    if not (turns := _last_turns(evidence.trace)):
        return None
    before, last = turns
    old, new = (words_of(turn, evidence.allowance) for turn in turns)
    if min(len(set(old)), len(set(new))) < _FEWEST_WORDS:  # "Yes", and "yes" again.
        return NOT_SHOWN
    language = language_of(old + new)
    kept, earlier = _shared(terms_of(old, function_words(language)), new)
    # "No, I asked again" adds only stop words. Another city or order is a new question.
    known, named = _shared(terms_of(new, stop_words(language)), old)
    brings_a_number = not set(_NUMBER.findall(last)) <= set(_NUMBER.findall(before))
    is_alike = kept >= max(_MOST * earlier, _FEWEST_TERMS) and not brings_a_number
    if is_alike and (known == named or (kept == earlier and known >= _MOST * named)):
        return Sighting(True, f"the turn before was: {excerpt(before)}")
    return NOT_SHOWN


def _shared(terms: set[str], words: list[str]) -> tuple[int, int]:
    """How many of the terms the words have, and how many they are."""
    return len(terms & terms_of(words)), len(terms)
