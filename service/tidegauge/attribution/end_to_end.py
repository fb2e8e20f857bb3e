"""End to end: did the request as a whole succeed? A failure anywhere above means not."""

from collections.abc import Iterator, Sequence
from functools import partial

from tidegauge.attribution.allowance import within_allowance
from tidegauge.attribution.evidence import Evidence, excerpt
from tidegauge.attribution.outcome import final_text, is_final_text_whole
from tidegauge.attribution.texts import missing_texts, wrong_wording
from tidegauge.traces.assessment import Finding
from tidegauge.vocabulary import Layer, Outcome, Reason

_finding = partial(Finding, Layer.END_TO_END)


def check(evidence: Evidence, failures: Sequence[Finding]) -> Iterator[Finding]:
    outcome, expected = evidence.outcome, evidence.expected
    wanted = expected.outcome if evidence.checks_for(Reason.UNEXPECTED_OUTCOME) else None
    if outcome is Outcome.ERROR and evidence.checks_for(Reason.REQUEST_FAILED):
        yield _finding(
            Reason.REQUEST_FAILED, excerpt(evidence.trace.error or "no answer was given")
        )
    elif outcome is Outcome.UNDETERMINED:
        yield _finding(Reason.NO_CONTENT, "the answer was not captured")
    elif wanted and outcome is not wanted:
        yield _finding(Reason.UNEXPECTED_OUTCOME, f"{outcome}; expected {wanted}")
    elif outcome not in (Outcome.ANSWERED, expected.outcome):
        yield _finding(Reason.NOT_ANSWERED, outcome.value)
    if failures:
        yield _finding(Reason.LAYER_FAILED, ", ".join(dict.fromkeys(f.layer for f in failures)))
    elif expected.of_text:
        yield from within_allowance(_check_delivered_text(evidence), Layer.END_TO_END, "the texts")


def _check_delivered_text(evidence: Evidence) -> Iterator[Finding]:
    """The candidate may be right and a guard still lose it; or the trace may have no steps."""
    text = final_text(evidence.trace)
    if text is None:
        yield _finding(Reason.NO_CONTENT, "the answer was not captured")
        return
    yield from (_finding(*fault) for fault in missing_texts(text, evidence))
    if is_final_text_whole(evidence.trace):
        yield from (_finding(*fault) for fault in wrong_wording(text, evidence))
