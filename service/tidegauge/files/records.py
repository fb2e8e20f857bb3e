"""JSON records from one object, several in a row, an array or JSON Lines, read as a stream."""

import json
import re
from collections.abc import Generator, Iterator
from typing import BinaryIO, NamedTuple

from tidegauge.files.cursor import Cursor

LARGEST_ITEM = 64 << 20

_FIRST_LOOK = 1 << 13
# A parse that stops this near the end of what it saw may have stopped within a token.
_MARGIN = 16
_BROKEN_FIRST_LINES = 1000
_TOO_LARGE = "the item is larger than 64 MiB"
_NOT_UTF8 = "the text is not UTF-8: save it as UTF-8"

_parse = json.JSONDecoder().raw_decode
_parse_any_number = json.JSONDecoder(parse_int=float).raw_decode
_AFTER_RECORD = re.compile(r"[ \t]*,?[ \t]*(?=[\n{\ufeff]|\Z)")
_INSIDE_OBJECT = re.compile(r'\n*("|[ \t]+[^\s{])')


class Record(NamedTuple):
    """An item and the line on which it starts; or, with `error`, why it could not be read."""

    line: int
    value: object
    error: str | None


class _Item(NamedTuple):
    """The JSON value ahead of a cursor. It has no `size` if its end cannot be found."""

    value: object
    error: str | None
    size: int = 0
    following: str = ""


def read_records(stream: BinaryIO) -> Iterator[Record]:
    """Yield every item in order. Bad content is a record with an error, never an exception."""
    cursor = Cursor(stream)
    while cursor.skip_space() == "[":
        if not (yield from _array(cursor)):
            return
    while cursor.skip_space():
        yield _next_record(cursor)


def _next_record(cursor: Cursor) -> Record:
    line = cursor.line
    item = _look(cursor)
    if item.size and (gap := _AFTER_RECORD.match(item.following)):
        cursor.advance(item.size + gap.end())
        return Record(line, item.value, item.error)
    cursor.advance(item.size)
    _skip_broken(cursor)
    return Record(line, None, item.error or "not valid JSON: other text follows the value")


def _skip_broken(cursor: Cursor) -> None:
    """Pass a line, or all of a pretty-printed object, whose parts must not pass for records."""
    is_object = cursor.peek(1) == "{"
    cursor.skip_line()
    if is_object and _INSIDE_OBJECT.match(cursor.peek(80)):
        while cursor.peek(1) not in ("{", ""):
            cursor.skip_line()


def _array(cursor: Cursor) -> Generator[Record, None, bool]:
    """Yield an array's items, and return whether what follows it can be read."""
    opened = last_comma = cursor.line
    cursor.advance(1)
    fault = "the closing ] is missing"
    while (ahead := cursor.skip_space()) not in ("]", ""):
        item = _look(cursor)
        if not item.size:
            fault = item.error or fault
            break
        yield Record(cursor.line, item.value, item.error)
        cursor.advance(item.size)
        if (ahead := cursor.skip_space()) == ",":
            last_comma = cursor.line
            cursor.advance(1)
        elif ahead not in ("]", ""):
            fault = "a comma is missing"
            break
    if ahead == "]":
        cursor.advance(1)
        return True

    broke = cursor.line
    if last_comma == opened and (lines := _broken_first_lines(cursor, opened)):
        yield Record(opened, None, fault)
        yield from (Record(line, None, "not a JSON object") for line in lines[1:])
        return True
    yield Record(broke, None, f"{fault}; the rest of the array could not be read")
    return False


def _broken_first_lines(cursor: Cursor, opened: int) -> list[int]:
    """A line such as "[INFO] started" only looks like an array, if free-standing objects follow.

    Move to the first of those and return the lines passed; return none for a real array.
    """
    lines = [opened]
    if cursor.line == opened:
        cursor.skip_line()
    while len(lines) < _BROKEN_FIRST_LINES and (ahead := cursor.skip_space()):
        if ahead == "{" and (item := _look(cursor)).size:
            return [] if item.following.lstrip().startswith((",", "]", "}")) else lines
        lines.append(cursor.line)
        cursor.skip_line()
    return []


def _look(cursor: Cursor) -> _Item:
    """Parse the next value without moving. Each try sees four times more, so the cost is linear."""
    reach = _FIRST_LOOK
    while True:
        text = cursor.peek(reach)
        item, stopped = _parse_start(text)
        if len(text) < reach or stopped < reach - _MARGIN:
            return item
        if reach > LARGEST_ITEM:
            return _Item(None, _TOO_LARGE)
        reach = reach * 4 if reach * 4 < LARGEST_ITEM else LARGEST_ITEM + 2 * _MARGIN


def _parse_start(text: str) -> tuple[_Item, int]:
    """The value with which `text` starts, and how far the parser read."""
    try:
        value, error, size = _value(text)
    except RecursionError:
        return _Item(None, "the JSON is nested too deeply"), 0
    except json.JSONDecodeError as fault:
        stopped = len(text) if fault.msg.startswith("Unterminated") else fault.pos
        return _Item(None, _text_fault(text[: fault.pos + 1]) or _syntax_fault(fault)), stopped
    error = _text_fault(text[:size]) or error
    return _Item(None if error else value, error, size, text[size : size + 80]), size


def _value(text: str) -> tuple[object, str | None, int]:
    try:
        value, size = _parse(text)
    except json.JSONDecodeError:
        raise
    except ValueError:
        # Python refuses integers of thousands of digits, but the item's end is still needed.
        return None, "a number has too many digits", _parse_any_number(text)[1]
    return value, None, size


def _text_fault(text: str) -> str | None:
    try:
        size = len(text) if text.isascii() else len(text.encode())
    except UnicodeEncodeError:
        return _NOT_UTF8
    return _TOO_LARGE if size > LARGEST_ITEM else None


def _syntax_fault(fault: json.JSONDecodeError) -> str:
    place = f"column {fault.colno}"
    if fault.lineno > 1:
        place = f"line {fault.lineno} of the item, {place}"
    return f"not valid JSON: {fault.msg.removesuffix(' at')} at {place}"
