"""JSON records from one object, several in a row, an array or JSON Lines, read as a stream.

The standard parser reads each item: streaming ones stop at NaN, half an emoji or a long integer.
"""

import codecs
import io
import json
import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from typing import BinaryIO, NamedTuple

import msgspec

LARGEST_ITEM = 64 << 20

_Utf8 = codecs.getincrementaldecoder("utf-8")
_parse = json.JSONDecoder().raw_decode
_strict_object = msgspec.json.Decoder(dict).decode
_parse_any_number = json.JSONDecoder(parse_int=float).raw_decode
_BLANK = re.compile(r"[ \t\n\ufeff]+")  # Files that were joined have byte-order marks inside.
_LINE = re.compile(r".+")
_UP_TO_OBJECT = re.compile(r"(?:.+|\n+(?=[^{]))++")
_AFTER_RECORD = re.compile(r"[ \t]*,?[ \t]*(?=[\n{\ufeff]|\Z)")
_INSIDE_OBJECT = re.compile(r'\n+("|[ \t]+[^\s{])')
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


class Record(NamedTuple):
    """An item and the line on which it starts; or, with `error`, why it could not be read."""

    line: int
    value: object
    error: str | None


class Unread(msgspec.Struct, frozen=True):
    """The records in these bytes, which are read by whichever process goes through them."""

    data: bytes

    def __iter__(self) -> Iterator[Record]:
        # Most are one sound object.
        with suppress(msgspec.DecodeError, ValueError, RecursionError):
            return iter([Record(1, _strict_object(self.data), None)])
        return read_records(io.BytesIO(self.data))


class _Cursor:
    def __init__(self, stream: BinaryIO) -> None:
        self.line, self._text, self._at = 1, "", 0
        self._stream, self._has_more = stream, True
        self._decoder = io.IncrementalNewlineDecoder(_Utf8("surrogateescape"), translate=True)

    def peek(self, size: int) -> str:
        while self._has_more and len(self._text) - self._at < size:
            data = self._stream.read(max(size, 1 << 16))
            self._text = self._text[self._at :] + self._decoder.decode(data, not data)
            self._at, self._has_more = 0, bool(data)
        return self._text[self._at : self._at + size]

    def advance(self, size: int) -> None:
        self.line += self._text.count("\n", self._at, self._at + size)
        self._at += size

    def skip(self, run: re.Pattern[str]) -> str:
        """Pass a run of characters, and return the next one; "" at the end."""
        while (ahead := self.peek(1)) and (found := run.match(self._text, self._at)):
            self.advance(found.end() - self._at)
        return ahead


def read_records(stream: BinaryIO) -> Iterator[Record]:
    """Yield every item in order. Bad content is a record with an error, never an exception."""
    cursor = _Cursor(stream)
    while cursor.skip(_BLANK) == "[":
        if not (yield from _array(cursor)):
            return
    while first := cursor.skip(_BLANK):
        record, is_whole = _item(cursor)
        if is_whole and (gap := _AFTER_RECORD.match(cursor.peek(80))):
            cursor.advance(gap.end())
            yield record
            continue
        yield Record(record.line, None, record.error or "not valid JSON: other text follows")
        cursor.skip(_LINE)
        if first == "{" and _INSIDE_OBJECT.match(cursor.peek(80)):
            # The parts of a broken pretty-printed object must not pass for records.
            while cursor.skip(_UP_TO_OBJECT) and cursor.peek(2) != "\n{":
                cursor.advance(1)


def _array(cursor: _Cursor) -> Generator[Record, None, bool]:
    """Yield an array's items, and return whether what follows it can be read."""
    opened, marks, fault = cursor.line, 0, None
    while cursor.skip(_BLANK) == ("," if marks else "["):
        cursor.advance(1)
        marks += 1
        if cursor.skip(_BLANK) not in ("]", ""):
            record, is_whole = _item(cursor)
            if not is_whole:
                fault = record.error
                break
            yield record
    if cursor.peek(1) == "]":
        cursor.advance(1)
        return True
    # A line such as "[INFO] started" or "[", above JSON Lines, only looks like an array.
    was_a_line = marks == 1 and (cursor.line == opened or (not fault and cursor.peek(1) == "{"))
    fault = f"{fault or 'a comma or a ] is missing'}; the rest of the array could not be read"
    yield Record(opened if was_a_line else cursor.line, None, fault)
    if was_a_line and cursor.line == opened:
        cursor.skip(_LINE)
    return was_a_line and not _INSIDE_OBJECT.match(cursor.peek(80))


def _item(cursor: _Cursor, reach: int = 1 << 15) -> tuple[Record, bool]:
    """The next value, and whether its end was found and the cursor moved there."""
    line, text = cursor.line, cursor.peek(reach)
    value, error, size, stopped = None, None, 0, 0
    try:
        value, error, size = _value(text)
    except json.JSONDecodeError as fault:
        stopped = len(text) if fault.msg.startswith("Unterminated") else fault.pos
        place = f"line {fault.lineno} of the item, " if fault.lineno > 1 else ""
        error = f"not valid JSON: {fault.msg.removesuffix(' at')} at {place}column {fault.colno}"
    except RecursionError:
        error = "the JSON is nested too deeply"
    if max(size, stopped) > reach - 16:  # So near the end, a token may have been cut in two.
        if reach < LARGEST_ITEM:
            return _item(cursor, min(reach * 4, LARGEST_ITEM + 16))
        return Record(line, None, "the item is larger than 64 MiB"), False
    if not text.isascii() and _STRAY_BYTE.search(text, 0, size or stopped + 1):
        value, error = None, "the text is not UTF-8: save it as UTF-8"
    cursor.advance(size)
    return Record(line, value, error), size > 0


def _value(text: str) -> tuple[object, str | None, int]:
    try:
        value, size = _parse(text)
    except ValueError:  # Broken syntax raises again; an integer of thousands of digits does not.
        return None, "a number has too many digits", _parse_any_number(text)[1]
    return value, None, size
