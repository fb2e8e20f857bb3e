"""An app's own named checks. Each fails its layer with its name as the reason."""

from collections.abc import Iterator, Sequence

from tidegauge.attribution.allowance import Allowance, within_allowance
from tidegauge.attribution.evidence import Evidence, excerpt
from tidegauge.attribution.outcome import final_text, is_final_text_whole
from tidegauge.attribution.structure import check_structure, price_of_structure
from tidegauge.attribution.texts import first_match
from tidegauge.config.checks import CheckSettings
from tidegauge.traces.assessment import Finding
from tidegauge.traces.fields import as_text
from tidegauge.traces.steps import Context, Generation, Retrieval, Selection, Step, Tool
from tidegauge.vocabulary import Outcome, Reason

# A step's index, a text or None if it was not captured, and whether nothing was cut from it.
_Content = tuple[int | None, str | None, bool]


def applies(rule: CheckSettings, evidence: Evidence) -> bool:
    """A layer with no step has no content of its own, and may not have run before an error."""
    if rule.on == "layer" or evidence.outcome is Outcome.ERROR:
        return any(step.layer is rule.layer for step in evidence.work.values())
    return True


def check(name: str, rule: CheckSettings, evidence: Evidence) -> Iterator[Finding]:
    return within_allowance(_check(name, rule, evidence), rule.layer, f"the text for {name}")


def _check(name: str, rule: CheckSettings, evidence: Evidence) -> Iterator[Finding]:
    if evidence.outcome is Outcome.ERROR:
        yield Finding(rule.layer, Reason.NO_CONTENT, f"{name} is not run on a request that failed")
        return
    doubt = None
    for step, text, is_whole in _contents(rule, evidence):
        if text is None:
            doubt = Finding(rule.layer, Reason.NO_CONTENT, f"no text was captured for {name}", step)
        elif fault := next(_faults(rule, text, is_whole, evidence.allowance), None):
            yield Finding(rule.layer, Reason.stored(name), fault, step)
            return
        elif not is_whole:
            doubt = Finding(rule.layer, Reason.INCOMPLETE, f"{name} may lack some text", step)
    if doubt:
        yield doubt


def _faults(rule: CheckSettings, text: str, is_whole: bool, allowance: Allowance) -> Iterator[str]:
    if rule.max_chars is not None and len(text) > rule.max_chars:
        yield f"{len(text):,} characters; {rule.max_chars:,} allowed"
    for pattern in rule.must_not_match:
        if (found := first_match(pattern, text, allowance)) is not None:
            yield f"found {excerpt(found)}"
    if not is_whole:  # What seems to be missing may be in the rest.
        return
    for pattern in rule.must_match:
        if first_match(pattern, text, allowance) is None:
            yield f"nothing matches {excerpt(pattern)}"
    if rule.json_schema is not None:
        allowance.spend(price_of_structure(text, rule.json_schema))
        if fault := check_structure(text, rule.json_schema):
            yield fault[1]


def _contents(rule: CheckSettings, evidence: Evidence) -> Iterator[_Content]:
    trace = evidence.trace
    steps = {index: step for index, step in evidence.work.items() if step.layer is rule.layer}
    if rule.on == "output":
        yield max(steps, default=None), final_text(trace), is_final_text_whole(trace)
    elif rule.on == "input":
        yield min(steps, default=None), trace.input, True
    else:
        for index, step in steps.items():
            if not step.error:
                yield from ((index, text, not step.incomplete) for text in _texts_of(step))


def _texts_of(step: Step) -> Sequence[str | None]:
    match step:
        case Selection(choices=choices) if choices:
            return choices
        case Retrieval(documents=documents) if documents is not None:
            return [document.text for document in documents]
        case Context(text=text) | Generation(output=text):
            return [text]
        case Tool(result=result) if result is not None:
            return [as_text(result)]
    return [None]
