"""What went wrong, in the words of someone who has only seen the page."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

_FAULTS_TOLD = 3
_VALUE_SHOWN = 60
_FIELD_FIRST = re.compile(r"([a-z_]+(?:\.\w+)*): (.*)", re.DOTALL)
_NAME_FIRST = re.compile(r"(?!(?:it|nothing) )\S+ (?:\(\S+\) )?(?:already )?has ")

# Where a message is written for a program, or for whoever reads the log.
_BY_CODE = {
    "not_found": "Nothing is at this address. The link may be mistyped or cut short.",
    "method_not_allowed": "This address cannot be used that way. Use the button on its page.",
    "bad_request": "The form did not arrive whole, so nothing was changed.",
    "incomplete_body": "The form did not arrive whole, so nothing was changed.",
    "invalid_url": "The address holds an invisible character, probably from pasting.",
    "invalid_cursor": "This link to a later page is damaged. Begin again at the first page.",
    "invalid_window": "The period must start before it ends.",
    "unavailable": "The database is busy or down, so nothing was changed. Try again in a moment.",
    "internal_error": "The fault is in Tidegauge, not in what you did. Its log says where.",
    "foreign_host": "Until it has a key, this service answers only at localhost or 127.0.0.1.",
    "foreign_origin": "This seems to come from another site, so nothing was changed. If the"
    " service is behind a proxy, whoever runs it must give this address as its public URL.",
}
_TITLES = {
    403: "That is not allowed",
    404: "We could not find that",
    409: "That cannot be done now",
    413: "That is too much to send",
    500: "Something went wrong",
    503: "Please try again shortly",
}
# As the pages label them.
_FIELDS = {
    "q": "search",
    "labeller": "name",
    "trace_id": "request",
    "case": "name of the case",
    "contains": "text to say",
    "not_contains": "text not to say",
    "matches": "pattern",
    "not_tools": "tool not to call",
    "max_calls": "limit on calls",
}
# By the start of the type of pydantic's error. Its own messages speak of strings and booleans.
_RULES = {
    "int_": "it must be a whole number",
    "float_": "it must be a number",
    "finite_": "it must be a number",
    "bool_": "it must be true or false",
    "date": "it must be a time, such as 2026-09-16T12:00:00Z",
    "enum": "it must be {expected}",
    "literal_": "it must be {expected}",
    "string_too_short": "it must not be empty",
    "string_too_long": "it may have at most {max_length} characters",
    "string_type": "it must be text",
    "extra_": "this page has no use for it",
}


def title_of(status: int) -> str:
    return _TITLES.get(status, "That did not work")


def of_message(message: str, code: str = "") -> str:
    """Of an error's own message, which may begin with the path of a field."""
    if code in _BY_CODE:
        return _BY_CODE[code]
    if named := _FIELD_FIRST.fullmatch(message):
        message = f"the {_field(named[1].split('.'))} cannot be used: {_rule(named[2])}"
    return _sentence(message)


def of_faults(faults: Sequence[Mapping[str, Any]]) -> str:
    """Of pydantic's errors. A union gives several for one field, and the first will do."""
    told: dict[str, str] = {}
    for fault in faults:
        told.setdefault(_field(fault["loc"]), _sentence(_of_fault(fault)))
    return " ".join(list(told.values())[:_FAULTS_TOLD])


def _of_fault(fault: Mapping[str, Any]) -> str:
    field, kind, given = _field(fault["loc"]), fault["type"], fault.get("input")
    if kind == "missing":
        return f"no {field} was given"
    rule = next((rule for start, rule in _RULES.items() if kind.startswith(start)), None)
    rule = rule.format(**fault.get("ctx", {})) if rule else _rule(fault["msg"])
    if not field:
        return rule
    is_shown = isinstance(given, str) and given.strip() and given.isprintable()
    if is_shown and len(str(given)) <= _VALUE_SHOWN and repr(given) not in rule:
        return f"the {field} “{given}” cannot be used: {rule}"
    return f"the {field} cannot be used: {rule}"


def _field(path: Sequence[object]) -> str:
    names = [each for each in map(str, path) if re.fullmatch(r"[a-z_]+", each)]
    name = next((each for each in reversed(names) if each not in ("query", "body", "path")), "")
    return _FIELDS.get(name, name.replace("_", " "))


def _rule(message: str) -> str:
    message = message.removeprefix("Value error, ")
    if "control character" in message:
        return "it holds a line break or another invisible character"
    return re.sub(r"^(\w+ should|must)\b", "it must", message)


def _sentence(text: str) -> str:
    """A message may begin with a name, such as an app's, which keeps its case."""
    text = re.sub(r"`([^`]*)`", r"“\1”", text)
    start = text[:1] if _NAME_FIRST.match(text) else text[:1].upper()
    return f"{start}{text[1:].removesuffix('.')}."
