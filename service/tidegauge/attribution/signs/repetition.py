"""The signs of something being done again: a call by the agent, a question by the user."""

import re
from collections import Counter
from collections.abc import Iterator

from tidegauge.attribution.allowance import Allowance
from tidegauge.attribution.calls import Call, call_of
from tidegauge.attribution.evidence import Evidence, excerpt
from tidegauge.attribution.signs.sighting import NOT_SHOWN, Sighting
from tidegauge.attribution.signs.terms import Vocabulary
from tidegauge.traces.tool_results import payload
from tidegauge.traces.trace import Trace

_LOOP = 3  # Making a call twice is an ordinary check or retry.
_MOST = 0.6  # Of one turn's terms, in the other.
_FEWEST_TERMS = 2
_FEWEST_WORDS = 3
_RESULT_PRICE = 50
_NUMBER = re.compile(r"\d+")


def looping(evidence: Evidence) -> Sighting | None:
    searches = evidence.retrievals.values()
    if not (evidence.tools or any(s.name in evidence.settings.retriever_tools for s in searches)):
        return None
    if len(evidence.tools) + len(searches) < _LOOP:
        return NOT_SHOWN
    evidence.pay_for_calls()
    evidence.allowance.read(evidence.tool_results, _RESULT_PRICE)
    for ((name, _), _), times in Counter(_calls_and_results(evidence)).most_common(1):
        if times >= _LOOP:
            seen = f"{excerpt(name or 'a tool')} was called {times} times alike"
            return Sighting(True, seen, max(evidence.selections, default=None))
    return NOT_SHOWN


def _calls_and_results(evidence: Evidence) -> Iterator[tuple[Call, str]]:
    """Retries that the app planned for, or that got through in the end, are no loop."""
    succeeded = {call_of(step) for step in evidence.tools.values() if not step.error}
    for step in evidence.tools.values():
        if not step.error and step.result is not None:
            yield call_of(step), repr(payload(step.result))
        elif step.error and step.max_attempts is None and call_of(step) not in succeeded:
            yield call_of(step), step.error
    for search in evidence.retrievals.values():
        if search.name in evidence.settings.retriever_tools and search.documents is not None:
            yield (search.name, search.query or ""), repr(search.documents)


def asked_again(trace: Trace, allowance: Allowance) -> Sighting | None:
    turns = [turn.text for turn in trace.conversation or () if turn.role == "user"]
    if len(turns) < 2:
        return None
    before, last = turns[-2:]
    if trace.input and trace.input in last:  # The app may have wrapped it in a prompt.
        last = trace.input
    old, new = Vocabulary.of([before], allowance), Vocabulary.of([last], allowance)
    if min(len(old.words), len(new.words)) < _FEWEST_WORDS:  # "Yes", and "yes" again.
        return NOT_SHOWN
    both = Vocabulary(old.words | new.words)
    kept, earlier = new.compare(both.without_function_words(old.words))
    # "No, I asked again" adds only stop words. Another city or order is a new question.
    known, named = old.compare(both.without_stop_words(new.words))
    brings_a_number = not set(_NUMBER.findall(last)) <= set(_NUMBER.findall(before))
    is_alike = kept >= max(_MOST * earlier, _FEWEST_TERMS) and not brings_a_number
    if is_alike and (known == named or (kept == earlier and known >= _MOST * named)):
        return Sighting(True, f"the turn before was: {excerpt(before)}")
    return NOT_SHOWN
