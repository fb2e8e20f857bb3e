"""Reading a native trace from its JSON."""

from dataclasses import fields
from datetime import datetime
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError

from tidegauge.config import Settings
from tidegauge.errors import InputError
from tidegauge.traces.conversation import unfold
from tidegauge.traces.fields import Count, Dollars, Milliseconds
from tidegauge.traces.steps import Approval, Citation, Document, Step, Tool
from tidegauge.traces.tool_results import with_reported_error
from tidegauge.traces.trace import Expected, Trace
from tidegauge.traces.usage import with_tokens_of_steps
from tidegauge.vocabulary import Layer

TRACE = TypeAdapter(Trace)

_STEP_KINDS = {kind().layer: kind for kind in get_args(Step)}
_LAYERS = {layer.value: layer for layer in Layer}  # Calling an enum is slow.
_PARTS = {"expected": Expected, "approval": Approval, "documents": Document, "citations": Citation}
_FIELDS = {
    kind: {field.name for field in fields(kind)}
    for kind in (Trace, *_STEP_KINDS.values(), *_PARTS.values())
}
_FIELDS[Trace].remove("conversation")
# A part may be given as its one essential field: a document's text, say.
_SHORT_FORMS: dict[type, str] = {Document: "text", Citation: "source", Approval: "granted"}
_AMOUNTS: dict[str, TypeAdapter[Any]] = {
    **dict.fromkeys(("start_ms", "latency_ms"), TypeAdapter(Milliseconds)),
    **dict.fromkeys(("input_tokens", "output_tokens", "cached_tokens"), TypeAdapter(Count)),
    "cost": TypeAdapter(Dollars),
}
_BLANK_IS_ABSENT = _FIELDS[Trace] - {"input", "output", "app"} | {"valid_from", "valid_to"}


def read_trace(
    item: object, trace_id: str, time: datetime, settings: Settings
) -> tuple[Trace, list[str]]:
    """The trace, with this id and time unless it states its own, and its unknown fields' names."""
    if not isinstance(item, dict):
        raise InputError("a trace must be a JSON object", "invalid_json")
    unknown: dict[str, Any] = {}
    known = {"id": trace_id, "time": time} | _sort_fields(item, Trace, "", unknown)
    trace = TRACE.validate_python(known)
    trace.steps = tuple([with_reported_error(s) if isinstance(s, Tool) else s for s in trace.steps])
    if trace.messages:
        if lacking := [
            i for i, each in enumerate(trace.messages) if not {"role", "type"} & {*each}
        ]:
            raise InputError(f"messages.{lacking[0]}.role: Field required", "invalid_field")
        trace = unfold(trace, settings.app(trace.app).retriever_tools)
    trace = with_tokens_of_steps(trace)
    if trace.suite and not (trace.case or trace.input):
        raise InputError("case: a suite's trace must name its case", "invalid_field")
    if unknown:
        trace.attributes = unknown | trace.attributes
    return trace, list(unknown)


def read_fields(given: dict[str, Any]) -> tuple[Trace, list[str]]:
    """A trace of these fields, and the names of those of their parts that are unknown."""
    unknown: dict[str, Any] = {}
    return TRACE.validate_python(_sort_fields(given, Trace, "", unknown)), list(unknown)


def read_step(given: dict[str, Any]) -> Step:
    return TRACE.validate_python({"app": "-", "steps": [_sort_step(given, "", {})]}).steps[0]


def _sort_fields(given: Any, kind: type, path: str, unknown: dict[str, Any]) -> Any:
    """Keep the fields that `kind` has, drop the nulls, and move the rest to `unknown`."""
    if isinstance(given, list):
        return [_sort_fields(each, kind, f"{path}{i}.", unknown) for i, each in enumerate(given)]
    if not isinstance(given, dict):
        return {_SHORT_FORMS[kind]: given} if kind in _SHORT_FORMS else given
    known, names = {}, _FIELDS[kind]
    for key, value in given.items():
        name = key if key in names else key.strip().lower()
        if value is None or (value == "" and name in _BLANK_IS_ABSENT):
            continue
        if name not in names or (
            name in _AMOUNTS and kind is not Trace and _is_no_amount(name, value)
        ):
            unknown[path + key] = value
        elif name == "steps" and isinstance(value, list):
            known[name] = [_sort_step(step, f"steps.{i}.", unknown) for i, step in enumerate(value)]
        elif name in _PARTS:
            known[name] = _sort_fields(value, _PARTS[name], f"{path}{name}.", unknown)
        else:
            known[name] = value
    return known


def _is_no_amount(name: str, value: Any) -> bool:
    """A step's `"cost": "low"` is the sender's own field by that name, and spoils no trace."""
    try:
        return _AMOUNTS[name].validate_python(value) is None
    except ValidationError:
        return True


def _sort_step(step: Any, path: str, unknown: dict[str, Any]) -> Any:
    try:
        kind = _STEP_KINDS[layer := _layer(step)]
    except (AttributeError, ValueError):
        choices = ", ".join(Layer)
        raise InputError(f"{path}layer: must be one of {choices}", "invalid_field") from None
    known = _sort_fields(step, kind, path, unknown)
    known["layer"] = layer
    return known


def _layer(step: Any) -> Layer:
    for key, value in step.items():
        if key.lower() == "layer":
            return (isinstance(value, str) and _LAYERS.get(value)) or Layer(value)
    raise ValueError
