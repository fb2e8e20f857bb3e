"""Context: did what was retrieved reach the model, whole enough to be used?"""

from collections.abc import Iterator
from functools import partial

from tidegauge.attribution.allowance import within_allowance
from tidegauge.attribution.evidence import Evidence, excerpt
from tidegauge.attribution.passages import is_whole_in
from tidegauge.traces.assessment import Finding
from tidegauge.vocabulary import Layer, Reason

_finding = partial(Finding, Layer.CONTEXT)


def check(evidence: Evidence) -> Iterator[Finding]:
    for index, step in evidence.contexts.items():
        if step.error:
            yield _finding(Reason.ERROR, excerpt(step.error), index)
    last = max(evidence.contexts)
    # A prompt that came before the search, such as one that rewrites the query, dropped nothing.
    if any(step.documents for index, step in evidence.retrievals.items() if index < last):
        yield from within_allowance(_compare(evidence, last), Layer.CONTEXT, "the documents", last)
    elif evidence.all_prompts_known:
        yield _finding(Reason.NO_DOCUMENTS, "no documents came before the prompt", last)
    else:
        yield _finding(Reason.NO_CONTENT, "the prompt was not captured", last)


def _compare(evidence: Evidence, index: int) -> Iterator[Finding]:
    """Using a few of the documents is normal; using none, or losing an expected one, is not."""
    prompt = evidence.searchable(evidence.prompt)
    if all(is_whole_in(prompt, document.text or "") for document in evidence.documents):
        return
    arrivals = [evidence.arrived(document) for document in evidence.documents]
    if arrivals.count(False) == len(arrivals):
        sources = ", ".join(evidence.by_id) or evidence.documents[0].text
        yield _finding(Reason.DOCUMENTS_DROPPED, f"not in the prompt: {excerpt(sources)}", index)
    elif not any(arrivals):
        detail = "the prompt or the documents' text was not captured"
        yield _finding(Reason.NO_CONTENT, detail, index)
    for source in evidence.expected.sources:
        passages = evidence.by_id.get(source)
        if passages and all(evidence.arrived(passage) is False for passage in passages):
            yield _finding(Reason.SOURCE_LOST, excerpt(source), index)
    for document in evidence.documents:
        if cut := evidence.arrival(document).cut:
            source = f" in {excerpt(document.id)}" if document.id else ""
            yield _finding(Reason.FIGURE_CUT, f"{excerpt(cut)}{source}", index)
