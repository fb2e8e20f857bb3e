"""Reading a model's reply. What cannot be read is unscored, and never repaired into a verdict."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tidegauge.judges.llm import PROMPT_CUT, REJECTED, Call
from tidegauge.traces.fields import as_text
from tidegauge.traces.intake import storable
from tidegauge.vocabulary import Word

# Raise this with any change that can alter a reading: it makes a new version of every judge.
PARSER_VERSION = 2

_OBJECT = re.compile(r"""\{\s*(["']|\w+\s*:)""")
_BRACE_OR_FENCE = re.compile(r"[{}]|\n```")
# The decoder's error costs time in proportion to the text before it.
_BROKEN_OBJECTS_PASSED = 50


class Unscored(Word):
    EMPTY = "empty"
    TRUNCATED = "truncated"
    UNREADABLE = "unreadable"
    NOT_OFFERED = "not_offered"
    AMBIGUOUS = "ambiguous"
    REJECTED = "rejected"
    PROMPT_CUT = "prompt_cut"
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
    objects, unread = _having(key, text)
    # Where the judge's own object is broken, a whole one beside it may be a quotation.
    if not objects or re.search(rf"""["']{key}["']\s*:|[{{,]\s*{key}\s*:""", unread):
        return Unscored.UNREADABLE
    values = {_spelled(value) for each in objects for value in each.values(key)}
    in_prose = known.keys() & re.findall(rf"\b{key}\W{{1,8}}(\w+)", unread)
    if len(values | in_prose) > 1:
        return Unscored.AMBIGUOUS
    if (value := values.pop()) not in known:
        return Unscored.NOT_OFFERED
    reason = next((each for each in objects[-1].values("reason") if isinstance(each, str)), "")
    return Choice(known[value], storable(reason))


def read_texts(call: Call, key: str) -> list[str]:
    """The text, or the texts, under `key`; none if the reply cannot be read."""
    text = _answer(call)
    found = [] if isinstance(text, Unscored) else _having(key, text)[0]
    value = found[-1].values(key)[-1] if found else []
    texts = value if type(value) is list else [value]
    return [storable(each.strip()) for each in texts if isinstance(each, str) and each.strip()]


def _answer(call: Call) -> str | Unscored:
    """The reply, less any thinking aloud."""
    if call.stop in ("length", REJECTED, PROMPT_CUT):
        return Unscored.TRUNCATED if call.stop == "length" else Unscored(call.stop)
    text = call.reply.strip()
    if _OBJECT.match(text):
        found, end = _object_at(text, 0)
        if found is None or end == len(text):  # A tag inside it is only being quoted.
            return text
    text = text.rpartition("</think>")[2].strip()
    return Unscored.TRUNCATED if text.startswith("<think>") else text or Unscored.EMPTY


def _having(key: str, text: str) -> tuple[list[_Object], str]:
    """The objects that have the key, and in lower case the text that is in no whole object.

    Where a code fence holds the answer, the prose that leads up to it does not count.
    """
    parts = list(_parts(text))
    fence = next((at for at, (prose, _) in enumerate(parts) if "```" in prose), None)
    if fence is not None and not _OBJECT.match(text):
        prose, found = parts[fence]
        fenced = [(prose.partition("```")[2], found), *parts[fence + 1 :]]
        parts = fenced if any(each.values(key) for _, each in fenced) else parts
    return [each for _, each in parts if each.values(key)], "{}".join(p for p, _ in parts).lower()


def _parts(text: str) -> Iterator[tuple[str, _Object]]:
    """Each whole object with the text before it, and last the text that is left."""
    start = end = broken = 0
    while broken < _BROKEN_OBJECTS_PASSED and (match := _OBJECT.search(text, end)):
        found, end = _object_at(text, match.start())
        if found is None:
            broken += 1
        else:
            yield text[start : match.start()], found
            start = end
    yield text[start:], _Object()


def _object_at(text: str, start: int) -> tuple[_Object | None, int]:
    """The object and its end. What a broken one holds is not the judge's own word."""
    try:
        return _DECODER.raw_decode(text, start)
    except (ValueError, RecursionError) as error:
        depth, broke_at = 0, getattr(error, "pos", start)
    for mark in _BRACE_OR_FENCE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if mark.start() >= broke_at and (depth <= 0 or mark[0] == "\n```"):
            return None, mark.end()
    return None, len(text)


def _spelled(value: object) -> str:
    whole = int(value) if isinstance(value, float) and value.is_integer() else value
    return "" if isinstance(whole, list) else as_text(whole).strip().lower()
