"""Reading a model's reply. What cannot be read is unscored, and never repaired into a verdict."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from tidegauge.llm import Call
from tidegauge.traces.fields import as_text
from tidegauge.traces.intake import storable
from tidegauge.vocabulary import Word

# Raise this with any change that can alter a reading: it makes a new version of every judge.
PARSER_VERSION = 1

_FENCED = re.compile(r"```(?:json)?(.*?)```", re.DOTALL | re.IGNORECASE)
_OBJECT = re.compile(r'\{\s*"')
_OBJECTS_TRIED = 50


class Unscored(Word):
    EMPTY = "empty"
    TRUNCATED = "truncated"
    UNREADABLE = "unreadable"
    NOT_OFFERED = "not_offered"
    AMBIGUOUS = "ambiguous"
    REJECTED = "rejected"
    TIMED_OUT = "timed_out"
    UNAVAILABLE = "unavailable"
    NO_CONTENT = "no_content"


class Choice(NamedTuple):
    value: str
    reason: str


class _Object(list[tuple[str, Any]]):
    """A JSON object as its pairs, so that a key which is given twice shows."""

    def values(self, key: str) -> list[Any]:
        return [value for name, value in self if name.strip().lower() == key]


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_Object)


def read_choice(call: Call, key: str, offered: Sequence[str]) -> Choice | Unscored:
    """The one value of `key` in the reply, which must be among those offered."""
    text = _answer(call)
    if isinstance(text, Unscored):
        return text
    known = {option.lower(): option for option in offered}
    if (word := text.strip("\"'`*. \n").lower()) in known:
        return Choice(known[word], "")
    objects = _having(key, text)
    values = {_spelled(value) for each in objects for value in each.values(key)}
    if len(values) != 1:
        return Unscored.AMBIGUOUS if values else Unscored.UNREADABLE
    if (value := values.pop()) not in known:
        return Unscored.NOT_OFFERED
    reason = next((each for each in objects[-1].values("reason") if isinstance(each, str)), "")
    return Choice(known[value], storable(reason))


def read_texts(call: Call, key: str) -> list[str]:
    """The text, or the texts, under `key`; none if the reply cannot be read."""
    text = _answer(call)
    found = [] if isinstance(text, Unscored) else _having(key, text)
    value = found[-1].values(key)[-1] if found else []
    texts = value if type(value) is list else [value]
    return [storable(each.strip()) for each in texts if isinstance(each, str) and each.strip()]


def _answer(call: Call) -> str | Unscored:
    """The reply, less any thinking aloud."""
    if call.stop in ("length", "rejected"):
        return Unscored.TRUNCATED if call.stop == "length" else Unscored.REJECTED
    text = call.reply.strip()
    with suppress(ValueError, RecursionError):
        if _DECODER.decode(text):  # A tag inside one of its strings is only being quoted.
            return text
    text = text.rpartition("</think>")[2].strip()
    return Unscored.TRUNCATED if text.startswith("<think>") else text or Unscored.EMPTY


def _having(key: str, text: str) -> list[_Object]:
    """The objects that have the key: those in code fences, or else those anywhere."""
    fenced, anywhere = "\n".join(_FENCED.findall(text)), text
    if text.startswith("{"):  # Here a fence can only be a quotation.
        fenced = ""
    found = ([each for each in _objects(part) if each.values(key)] for part in (fenced, anywhere))
    return next(filter(None, found), [])


def _objects(text: str) -> Iterator[_Object]:
    end = 0
    for match in islice(_OBJECT.finditer(text), _OBJECTS_TRIED):
        if match.start() >= end:
            try:
                found, end = _DECODER.raw_decode(text, match.start())
                yield found
            except json.JSONDecodeError as error:
                end = error.pos  # What a broken object holds is not the judge's own word.
            except (RecursionError, ValueError):
                return


def _spelled(value: object) -> str:
    whole = int(value) if isinstance(value, float) and value.is_integer() else value
    return "" if isinstance(whole, list) else as_text(whole).strip().lower()
