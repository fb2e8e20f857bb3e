"""Retrieval: did the searches, taken together, bring back what the request needed?"""

from collections.abc import Iterator
from functools import partial

from tidegauge.attribution.evidence import Evidence, excerpt
from tidegauge.traces.assessment import Finding
from tidegauge.vocabulary import Layer, Outcome, Reason

_finding = partial(Finding, Layer.RETRIEVAL)


def is_empty(evidence: Evidence) -> bool | None:
    """None where no search is known to have returned."""
    if evidence.documents:
        return False
    returned = any(not step.error for step in evidence.retrievals.values())
    return True if returned and evidence.all_documents_known else None


def check(evidence: Evidence) -> Iterator[Finding]:
    for index, step in evidence.retrievals.items():
        if step.error:
            yield _finding(Reason.ERROR, excerpt(step.error), index)
    last = max(evidence.retrievals)
    if not evidence.all_documents_known:
        yield _finding(Reason.NO_CONTENT, "the documents were not captured", last)
    elif evidence.documents:
        yield from _check_documents(evidence, last)
    elif is_empty(evidence):
        yield from _check_empty(evidence, last)


def _check_documents(evidence: Evidence, index: int) -> Iterator[Finding]:
    day = evidence.trace.day
    if not any(document.valid_on(day) for document in evidence.documents):
        sources = excerpt(", ".join(evidence.by_id)) or "every document"
        yield _finding(Reason.ONLY_STALE_SOURCES, f"not valid on {day}: {sources}", index)
    if missing := [source for source in evidence.expected.sources if source not in evidence.by_id]:
        if evidence.by_id:
            yield _finding(Reason.SOURCE_MISSING, excerpt(", ".join(missing)), index)
        else:
            yield _finding(Reason.NO_CONTENT, "the documents have no ids", index)


def _check_empty(evidence: Evidence, index: int) -> Iterator[Finding]:
    expected, query = evidence.expected, evidence.retrievals[index].query
    detail = f"no documents for: {excerpt(query)}" if query else "no documents"
    if expected.sources and evidence.checks_for(Reason.SOURCE_MISSING):
        yield _finding(Reason.SOURCE_MISSING, excerpt(", ".join(expected.sources)), index)
    elif expected.outcome is not Outcome.ABSTAINED:
        strict = evidence.settings.empty_retrieval == "fail"
        fails = strict and evidence.checks_for(Reason.NOTHING_RETRIEVED)
        yield _finding(Reason.NOTHING_RETRIEVED if fails else Reason.EMPTY_RETRIEVAL, detail, index)
