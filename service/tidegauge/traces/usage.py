"""The time, tokens and money that a request used, step by step."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from msgspec import Struct, structs

from tidegauge.config.prices import Price
from tidegauge.traces.fields import as_name
from tidegauge.traces.prices import Tokens, cost_of
from tidegauge.traces.steps import Context, EndToEnd, Generation, Selection, Step, Tool
from tidegauge.traces.trace import OVERFLOW, Trace
from tidegauge.vocabulary import Layer

_NAMES_A_TRACE = 50


class Use(Struct, frozen=True):
    """What one step used. A request's tokens that no step accounts for are a use with no `step`."""

    step: int | None
    layer: Layer
    model: str | None  # None if it called no model, and "" if the model has no name.
    tool: str | None
    latency_ms: float | None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None

    @property
    def is_unpriced(self) -> bool:
        return self.model is not None and self.cost is None


def sum_of(amounts: Iterable[float | None]) -> float | None:
    """None where nothing is known, which is not the same as zero."""
    known = [amount for amount in amounts if amount is not None]
    return sum(known) if known else None


def with_tokens_of_steps(trace: Trace) -> Trace:
    """The trace, whose tokens default to the sum of its steps'."""
    counted = [step for step in trace.steps if has_tokens(step)]
    if not counted or None not in (trace.input_tokens, trace.output_tokens):
        return trace
    summed = {
        side: int(total)
        for side in ("input_tokens", "output_tokens")
        if getattr(trace, side) is None
        and (total := sum_of(getattr(step, side) for step in counted)) is not None
    }
    return replace(trace, **summed)  # type: ignore[arg-type]


def uses_of(trace: Trace, prices: Mapping[str, Price]) -> tuple[Use, ...]:
    steps: dict[int | None, Step] = {i: s for i, s in enumerate(trace.steps) if _is_call(s)}
    if has_tokens(trace) and not any(map(has_tokens, steps.values())):
        steps |= _with_tokens_of_request(trace, steps)
    elif rest := _beyond_steps(trace):
        steps[None] = rest
    uses = [_use(index, step, trace, prices) for index, step in steps.items()]
    return tuple(uses if len(uses) <= _NAMES_A_TRACE else _with_few_names(uses))


def _is_call(step: Step) -> bool:
    """An app's bare verdict is no call, and a prompt is one only if it took time or money."""
    if step.latency_ms is not None or step.cost is not None or step.model or has_tokens(step):
        return True
    return not (step.status or isinstance(step, (Context, EndToEnd)))


def has_tokens(subject: Step | Trace) -> bool:
    return subject.input_tokens is not None or subject.output_tokens is not None


def _beyond_steps(trace: Trace) -> Step | None:
    """Tokens of calls that are no steps, such as a guardrail's. They are unpriced, not free."""
    sent, written = trace.input_tokens or 0, trace.output_tokens or 0
    for step in trace.steps:
        sent -= step.input_tokens or 0
        written -= step.output_tokens or 0
    if sent <= 0 and written <= 0:
        return None
    return Generation(input_tokens=max(sent, 0), output_tokens=max(written, 0))


def _with_tokens_of_request(
    trace: Trace, steps: Mapping[int | None, Step]
) -> dict[int | None, Step]:
    """Where the request's model calls are all of one model, its tokens go to the last of them."""
    calls = {i: step for i, step in steps.items() if step.model or isinstance(step, Generation)}
    tokens = {"input_tokens": trace.input_tokens, "output_tokens": trace.output_tokens}
    if len({step.model for step in calls.values()}) != 1:
        return {
            None: Generation(input_tokens=trace.input_tokens, output_tokens=trace.output_tokens)
        }
    *earlier, last = calls
    paid_by_last = {i: replace(calls[i], input_tokens=0, output_tokens=0) for i in earlier}
    return paid_by_last | {last: replace(calls[last], **tokens)}  # type: ignore[arg-type]


def _use(index: int | None, step: Step, trace: Trace, prices: Mapping[str, Price]) -> Use:
    is_paid_choice = isinstance(step, Selection) and step.cost is not None
    calls_model = step.model or has_tokens(step) or isinstance(step, Generation) or is_paid_choice
    model, cost = as_name(step.model or "") if calls_model else None, step.cost
    if cost is None and model and has_tokens(step):
        sent = max(step.input_tokens or 0, step.cached_tokens or 0)
        tokens = Tokens(sent, step.output_tokens or 0, step.cached_tokens or 0)
        cost = cost_of(model, tokens, trace.time, prices)
    tool = as_name(step.name or "") if isinstance(step, Tool) else None
    return Use(
        index, step.layer, model, tool, step.latency_ms, step.input_tokens, step.output_tokens, cost
    )


def _with_few_names(uses: list[Use]) -> Iterable[Use]:
    """Each name costs rows in the rollups, and a confused agent can make up thousands."""
    kept = {None, *list(dict.fromkeys(n for u in uses for n in (u.model, u.tool)))[:_NAMES_A_TRACE]}
    for use in uses:
        model, tool = (name if name in kept else OVERFLOW for name in (use.model, use.tool))
        yield structs.replace(use, model=model, tool=tool)
