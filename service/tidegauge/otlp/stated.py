"""`tidegauge.*` attributes: whatever a native trace can state, stated on a span."""

from dataclasses import fields, replace
from typing import Any, TypeVar, get_args

from pydantic import ValidationError

from tidegauge.errors import InputError, explain
from tidegauge.otlp.spans import Attributes
from tidegauge.traces.native import read_fields, read_step
from tidegauge.traces.shapes import mapping, parsed
from tidegauge.traces.steps import Step
from tidegauge.traces.trace import Trace

PREFIX = "tidegauge."

Subject = TypeVar("Subject", bound=Trace | Step)

_FROM_SPANS_ALONE = {"id", "time", "steps", "messages", "conversation", "tools", "layer"}
_STATEABLE = {
    kind: {field.name for field in fields(kind)} - _FROM_SPANS_ALONE
    for kind in (Trace, *get_args(Step))
}
_STRUCTURED = {"expected", "attributes", "options", "documents", "schema", "citations", "approval"}


def stated_on(attributes: Attributes) -> dict[str, Any]:
    """The fields by name. A field with parts is JSON, or one attribute for each part."""
    stated: dict[str, Any] = {}
    for key in attributes:
        if not key.startswith(PREFIX):
            continue
        name, _, part = key.removeprefix(PREFIX).partition(".")
        value = parsed(attributes[key]) if name in _STRUCTURED else attributes[key]
        if part:
            stated[name] = mapping(stated.get(name))
            stated[name][part] = value
        else:
            stated[name] = dict(value) if isinstance(value, dict) else value
    return stated


def overlay(subject: Subject, stated: dict[str, Any], faults: list[str]) -> Subject:
    """The subject with those of the stated fields that it has. A bad one costs only itself."""
    if not stated:
        return subject
    changes = {}
    for name in sorted(stated.keys() & _STATEABLE[type(subject)]):
        try:
            given = {name: stated[name]}
            if isinstance(subject, Trace):
                read, unknown = read_fields({"app": subject.app} | given)
                changes[name] = getattr(read, name)
                faults += (f"{PREFIX}{part}: there is no such field" for part in unknown)
            else:
                changes[name] = getattr(read_step({"layer": subject.layer} | given), name)
        except ValidationError as error:
            faults.append(f"{PREFIX}{name}: {explain(error.errors()).rpartition(': ')[2]}")
        except InputError as error:
            faults.append(f"{PREFIX}{name}: {error}")
    return replace(subject, **changes) if changes else subject
