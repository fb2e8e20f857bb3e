"""Generation: is the model's output whole, well formed, and true to what it was given?"""

from collections.abc import Iterator
from functools import partial

from tidegauge.attribution import stop_reasons
from tidegauge.attribution.allowance import within_allowance
from tidegauge.attribution.endings import bad_ending
from tidegauge.attribution.evidence import Evidence, excerpt
from tidegauge.attribution.figures import check_figures
from tidegauge.attribution.outcome import final_text, is_final_text_whole
from tidegauge.attribution.passages import quotes
from tidegauge.attribution.structure import check_structure, price_of_structure
from tidegauge.attribution.texts import missing_texts, wrong_wording
from tidegauge.traces.assessment import Finding
from tidegauge.traces.fields import as_text
from tidegauge.traces.steps import Citation, Generation
from tidegauge.traces.trace import Trace
from tidegauge.vocabulary import Layer, Outcome, Reason

_finding = partial(Finding, Layer.GENERATION)
_CITATION = 10_000  # Its price.


def check(evidence: Evidence) -> Iterator[Finding]:
    last = max(evidence.generations)
    for index, step in evidence.generations.items():
        output = evidence.trace.output if step.output is None and index == last else step.output
        refused = index == last and evidence.outcome is Outcome.REFUSED
        fault = _check_delivery(step, output)
        if fault and refused and _is_part_of_refusal(fault[0], evidence):
            fault = Reason.REFUSAL, fault[1]
        if fault and evidence.checks_for(fault[0]):
            yield _finding(*fault, index)
            continue
        if step.citations:
            yield from _bounded(_check_citations(step, index, evidence), "the citations", index)
        if output is None:
            yield _finding(Reason.NO_CONTENT, "the output was not captured", index)
        elif refused:
            yield _finding(Reason.REFUSAL, "the request was refused", index)
        else:
            if step.schema is not None:
                yield from _bounded(_check_schema(output, index, evidence), "the structure", index)
            # Earlier calls rewrite queries or grade passages; their numbers are not claims.
            if index == last:
                yield from _bounded(_check_figures(output, index, evidence), "the figures", index)
            if index == last and evidence.expected.of_text:
                yield from _bounded(_check_texts(output, index, evidence), "the texts", index)


def _bounded(findings: Iterator[Finding], what: str, index: int) -> Iterator[Finding]:
    return within_allowance(findings, Layer.GENERATION, what, index)


def _check_delivery(step: Generation, output: str | None) -> tuple[Reason, str] | None:
    if fault := bad_ending(step):
        return fault
    if output is not None and not output.strip() and not stop_reasons.called_tools(step):
        return Reason.EMPTY_OUTPUT, "the output is empty"
    return None


def _is_part_of_refusal(reason: Reason, evidence: Evidence) -> bool:
    """A refusal may surface as an empty output, or as an error that only the root spells out."""
    if reason is Reason.ERROR:
        return bool(stop_reasons.filtered(evidence.trace.error))
    return reason is Reason.EMPTY_OUTPUT


def _check_schema(output: str, index: int, evidence: Evidence) -> Iterator[Finding]:
    schema = evidence.generations[index].schema
    evidence.allowance.spend(price_of_structure(output, schema))
    if fault := check_structure(output, schema):
        yield _finding(*fault, index)


def _check_citations(step: Generation, index: int, evidence: Evidence) -> Iterator[Finding]:
    for citation in step.citations:
        evidence.allowance.spend(_CITATION + 300 * len(evidence.by_id.get(citation.source, ())))
        if fault := _check_citation(citation, evidence):
            yield _finding(*fault, index)


def _check_citation(citation: Citation, evidence: Evidence) -> tuple[Reason, str] | None:
    source, day = excerpt(citation.source), evidence.trace.day
    if passages := evidence.by_id.get(citation.source):
        if all(evidence.arrived(passage) is False for passage in passages):
            return Reason.UNKNOWN_CITATION, f"{source} was retrieved, but not given to the model"
        if not any(passage.valid_on(day) for passage in passages):
            return Reason.STALE_CITATION, f"{source} was not valid on {day}"
        texts = [passage.text or evidence.prompt for passage in passages]
    elif evidence.names(citation.source):
        texts = [evidence.prompt]
    elif not (texts := _results_naming(citation.source, evidence)):
        sources_known = evidence.by_id or evidence.found_nothing
        if sources_known or (evidence.prompt and not evidence.documents):
            return Reason.UNKNOWN_CITATION, f"{source} was not in the context"
    sources = map(evidence.searchable, texts)
    if citation.quote and any(texts) and not any(quotes(each, citation.quote) for each in sources):
        return Reason.MISQUOTE, f"{source} does not say: {excerpt(citation.quote)}"
    return None


def _results_naming(source: str, evidence: Evidence) -> list[str]:
    return [each for each in evidence.tool_results if evidence.searchable(each).locate(source) >= 0]


def _check_figures(output: str, index: int, evidence: Evidence) -> Iterator[Finding]:
    if evidence.checks_for(Reason.UNSUPPORTED_FIGURE) and _can_check_figures(evidence):
        trace = evidence.trace
        instructed = evidence.prompt or any(t.role == "system" for t in trace.conversation or ())
        verdict = check_figures(
            output,
            _sources(evidence),
            trace.input or "",
            instructions_known=bool(instructed),
            allowance=evidence.allowance,
        )
        if verdict.unsupported:
            figures = excerpt(", ".join(verdict.unsupported))
            yield _finding(Reason.UNSUPPORTED_FIGURE, figures, index)
        elif verdict.unshown:
            yield _finding(Reason.UNSHOWN_WORKING, excerpt(", ".join(verdict.unshown)), index)


def _check_texts(output: str, index: int, evidence: Evidence) -> Iterator[Finding]:
    for fault in missing_texts(output, evidence):
        yield _finding(*fault, index)
    # What the app put right before the user saw it is no fault.
    if is_final_text_whole(evidence.trace) and (faults := list(wrong_wording(output, evidence))):
        delivered = set(wrong_wording(final_text(evidence.trace) or output, evidence))
        yield from (_finding(*fault, index) for fault in faults if fault in delivered)


def _can_check_figures(evidence: Evidence) -> bool:
    """Whether the model looked something up, and the trace shows all that it had to go on."""
    trace, tools = evidence.trace, evidence.tools.values()
    lacks_results = [step for step in tools if step.result is None and not step.error]
    if not evidence.all_prompts_known or (lacks_results and not _has_tool_turns(trace)):
        return False
    if evidence.retrievals:
        return bool(evidence.prompt)
    if (
        not (tools or _has_tool_turns(trace))
        or trace.partial
        or any(s.incomplete for s in trace.steps)
    ):
        return False
    # A sender of steps states the input. Spans without the model's messages hide part of it.
    stated = trace.conversation is None and trace.input is not None
    return bool(evidence.prompt or trace.conversation or stated)


def _has_tool_turns(trace: Trace) -> bool:
    return any(turn.role == "tool" for turn in trace.conversation or ())


def _sources(evidence: Evidence) -> Iterator[str]:
    yield from evidence.given
    yield evidence.trace.day.isoformat()
    for index, step in evidence.tools.items():
        if step.arguments:
            yield evidence.tool_arguments[index]
        if step.receipt:
            yield as_text(step.receipt)
