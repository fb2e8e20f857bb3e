"""Delimited tables, read as spreadsheets and people save them, and written safe to open."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import chain, islice
from typing import BinaryIO, TextIO, TypeVar

from tidegauge.clock import rfc3339
from tidegauge.errors import InputError
from tidegauge.files.header import Header, find_header
from tidegauge.files.numbers import read_count, read_number
from tidegauge.files.times import parse_time

_Value = TypeVar("_Value")

_HEADER_WITHIN = 100
# An apostrophe in front keeps a formula text. Text that already has some gets one more, so that
# reading can always take one off.
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")
# Colour codes, the NULs that pad fixed-width exports, and characters of no width.
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\0\u00ad\u200b-\u200f\u2060\ufeff]")

# The limit is process-wide, and its default of 128 KiB is less than a model's output can be.
csv.field_size_limit(max(csv.field_size_limit(), 64 << 20))


@dataclass(frozen=True, slots=True)
class Row:
    """The cells that were asked for. A row with an `error` raises it when a value is read."""

    line: int
    cells: Mapping[str, str]
    error: str | None = None
    delimiter: str = ","

    def number(self, column: str) -> float:
        return self._read(column, read_number)

    def count(self, column: str) -> int:
        return self._read(column, read_count)

    def time(self, column: str) -> datetime:
        return self._read(column, lambda text, _: parse_time(text))

    def name(self, column: str) -> str:
        """The cell as a key that is the same however one name was typed."""
        return _folded(self.cells[column])

    def _read(self, column: str, read: Callable[[str, str], _Value]) -> _Value:
        if self.error:
            raise InputError(f"line {self.line}: {self.error}")
        text = self.cells[column]
        try:
            return read(text, self.delimiter)
        except InputError as error:
            raise InputError(f"line {self.line}, column {column}: {error}", error.code) from None
        except ValueError as error:
            raise InputError(f"line {self.line}, column {column}: {text[:60]!r} {error}") from None


def read_table(
    stream: BinaryIO, required: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[Row]:
    """Yield the rows below the header, except empty ones, code fences and repeats of it."""
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", newline="")
    try:
        top = list(islice(text, _HEADER_WITHIN))
        header = find_header(top, required, optional)
        yield from _rows(chain(top[header.line :], text), header, (*required, *optional))
    except UnicodeDecodeError:
        raise InputError("the table is not UTF-8 text: save it as CSV UTF-8", "not_utf8") from None
    except csv.Error as error:
        raise InputError(f"the table cannot be read: {error}") from None
    finally:
        if not stream.closed:
            text.detach()  # Or the wrapper would close the caller's stream.


@lru_cache(maxsize=1024)
def _folded(name: str) -> str:
    visible = _INVISIBLE.sub("", unicodedata.normalize("NFKC", name))
    return " ".join(visible.casefold().rstrip(".。").split())


def _rows(lines: Iterable[str], header: Header, columns: Sequence[str]) -> Iterator[Row]:
    places = [(column, place) for column in columns for place in header.places(column)]
    blank = dict.fromkeys(columns, "")
    width = len(header.names)
    for line, cells, error in _split(lines, header):
        if "".join(cells).strip() in ("", "```") or header.is_repeated_by(cells):
            continue
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        elif len(cells) > width and not error and "".join(cells[width:]).strip():
            error = (
                f"the row has {len(cells)} cells and the header {width}: "
                f"put quotes around a value that contains {header.delimiter!r}"
            )
        named = blank.copy()
        for column, place in places:
            cell = cells[place].strip()
            named[column] = cell[1:].lstrip() if cell[:1] == "'" and _FORMULA.match(cell) else cell
        yield Row(line, named, error, header.delimiter)


def _split(lines: Iterable[str], header: Header) -> Iterator[tuple[int, list[str], str | None]]:
    """Each row's first line, its cells, and an error if a stray quote made it swallow others."""
    taken: list[str] = []

    def take() -> Iterator[str]:
        for text in lines:
            taken.append(text)
            yield text

    line = header.line + 1
    for cells in csv.reader(take(), delimiter=header.delimiter, skipinitialspace=True):
        error = None
        if len(taken) > 1 and not _is_well_quoted(taken, header.delimiter):
            error = (
                f"a quote is not closed, so the lines up to {line + len(taken) - 1} ran together"
            )
        yield line, cells, error
        line += len(taken)
        taken.clear()


def _is_well_quoted(lines: Sequence[str], delimiter: str) -> bool:
    try:
        next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def write_table(stream: TextIO, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write CSV in which no text runs as a formula. Open a file for it with `newline=""`."""
    csv.writer(stream).writerows(map(_cell, row) for row in chain([columns], rows))


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return rfc3339(value)
    if value is None or isinstance(value, int | float):
        return value
    text = str(value)
    return f"'{text}" if _FORMULA.match(text) else text
