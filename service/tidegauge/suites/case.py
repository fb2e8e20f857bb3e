"""A case: what to ask the app, and what to expect of it."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any

import orjson
from pydantic import TypeAdapter, ValidationError

from tidegauge.errors import InputError, explain
from tidegauge.traces.fields import Day, Id, Text
from tidegauge.traces.native import read_fields
from tidegauge.traces.shapes import mapping
from tidegauge.traces.trace import Expected

CASE_LIMIT = 10_000


@dataclass(frozen=True)
class Case:
    """`from_trace` is the trace that it was made from. Erasing that erases the case."""

    case: Id
    input: Text | None = None
    messages: list[dict[str, Any]] | None = None
    expected: dict[str, Any] = field(default_factory=dict)
    as_of: Day | None = None
    from_trace: Id | None = None

    def plain(self) -> dict[str, Any]:
        """As JSON, without its empty fields."""
        given = asdict(self) | {"as_of": self.as_of and self.as_of.isoformat()}
        return {name: value for name, value in given.items() if value not in (None, {})}

    @property
    def digest(self) -> str:
        return _digest([self.input, self.messages, self.expected, self.as_of])


_CASE = TypeAdapter(Case)
_FIELDS = [each.name for each in fields(Case)]
_EXPORTED = ("app", "environment", "suite", "segment", "attributes")  # A downloaded case has these.


def read_cases(items: Sequence[Any]) -> list[Case]:
    """All of them or none: a suite with a case left out would be easier to pass."""
    if len(items) > CASE_LIMIT:
        raise InputError(f"a suite holds at most {CASE_LIMIT:,} cases", "too_many_cases")
    cases: dict[str, Case] = {}
    for number, item in enumerate(items, 1):
        try:
            case = _read_case(item)
        except ValidationError as error:
            raise InputError(f"case {number}: {explain(error.errors())}", "invalid_case") from None
        except InputError as error:
            raise InputError(f"case {number}: {error}", "invalid_case") from None
        if cases.setdefault(case.case, case) != case:
            raise InputError(
                f"case {number}: an earlier one is named {case.case!r}", "invalid_case"
            )
    return list(cases.values())


def _read_case(item: Any) -> Case:
    if not isinstance(item, dict):
        raise InputError("it must be an object")
    given = {name: value for name, value in item.items() if value not in (None, "", [])}
    if source := mapping(mapping(given.get("attributes")).get("exported_from")).get("trace"):
        given = {k: v for k, v in given.items() if k not in _EXPORTED} | {"from_trace": source}
    if unknown := [name for name in given if name not in _FIELDS]:
        raise InputError(f"{unknown[0]}: a case has only {', '.join(_FIELDS)}")
    case = _CASE.validate_python({"case": given.get("from_trace")} | given)
    if not (case.input or case.messages or case.from_trace):
        raise InputError("give its `input`, its `messages`, or `from_trace`")
    if any("role" not in message for message in case.messages or ()):
        raise InputError("messages: each needs a `role`")
    if unknown := read_fields({"app": "-", "expected": case.expected})[1]:
        known = ", ".join(each.name for each in fields(Expected))
        raise InputError(f"{unknown[0]}: a case can expect only {known}")
    return case


def revision_of(cases: Iterable[Case]) -> str:
    """The same for the same cases, whatever their order, and whether stored or in a file."""
    return _digest(sorted((case.case, case.digest) for case in cases))


def _digest(value: object) -> str:
    spelled = orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    return hashlib.blake2b(spelled, digest_size=6).hexdigest()
