"""Delimited tables, read as spreadsheets and people save them, and written safe to open."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial
from itertools import chain, dropwhile, islice, product, tee
from operator import not_
from typing import BinaryIO, TextIO, TypeVar

from tidegauge.clock import rfc3339
from tidegauge.errors import InputError
from tidegauge.files.numbers import read_count, read_number
from tidegauge.files.saved import encoding_of
from tidegauge.files.times import ORDERS, parse_time, settled

_Value = TypeVar("_Value")

_HEADER_WITHIN = 100
_reader = partial(csv.reader, skipinitialspace=True)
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

    def time(self, column: str, orders: Set[str] = ORDERS) -> datetime:
        return self._read(column, lambda text, _: parse_time(settled(text, orders)))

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
    stream: BinaryIO, required: Sequence[str], optional: Sequence[str] = (), *, only: bool = False
) -> Iterator[Row]:
    """Yield the rows below the header, except empty ones, code fences and repeats of it.

    With `only`, any other column is an error.
    """
    text = io.TextIOWrapper(stream, encoding_of(stream), newline="")
    try:
        top = list(islice(text, _HEADER_WITHIN))
        line, delimiter, names = _header(top, required, optional)
        known = {"", *map(_key, (*required, *optional))}
        if only and (others := [name for name in names if _key(name) not in known]):
            raise InputError(f"line {line}: unknown column {others[0][:40]!r}", "unknown_column")
        below = chain(top[line:], text)
        yield from _rows(below, line, delimiter, list(map(_key, names)), (*required, *optional))
    except UnicodeError:
        raise InputError("the encoding is unknown: save it as CSV UTF-8", "not_utf8") from None
    except csv.Error as error:
        raise InputError(f"the table cannot be read: {error}") from None
    finally:
        if not stream.closed:
            text.detach()  # Or the wrapper would close the caller's stream.


def _header(
    lines: Sequence[str], required: Sequence[str], optional: Sequence[str]
) -> tuple[int, str, list[str]]:
    """The line and delimiter that name the most of these columns, and the names on that line.

    Known names tell the delimiter where a sniffer cannot: below a title, or among decimal commas.
    """
    splits = []
    for start, delimiter in product(range(len(lines)), ",;\t|"):
        reader = _reader(lines[start:], delimiter=delimiter)
        names = [name.strip() for name in next(reader)]
        if names := list(dropwhile(not_, reversed(names)))[::-1]:
            keys = set(map(_key, names))
            fit = [len(keys.intersection(map(_key, kind))) for kind in (required, optional)]
            rank = (fit, -start if any(fit) else 0, len(names))
            splits.append((rank, start + reader.line_num, delimiter, names))
    if not splits:
        raise InputError(f"the table is empty: it needs the columns {', '.join(required)}")
    _, line, delimiter, names = max(splits, key=lambda split: split[0])
    found = f"line {line} has {', '.join(repr(name[:40]) for name in names[:30])}"
    counts = Counter(map(_key, names))
    if missing := [repr(column) for column in required if not counts[_key(column)]]:
        raise InputError(f"the table has no column {', '.join(missing)}; {found}", "missing_column")
    if twice := [column for column in (*required, *optional) if counts[_key(column)] > 1]:
        raise InputError(f"the table has the column {twice[0]!r} twice; {found}", "doubled_column")
    return line, delimiter, names


@lru_cache(maxsize=1024)
def _key(name: str) -> str:
    """What is left of a column's name without its case, padding and word separators."""
    words = "".join(unicodedata.normalize("NFKC", name).casefold().split())
    return words.replace("_", "").replace("-", "").lstrip("\ufeff'#")


@lru_cache(maxsize=1024)
def _folded(name: str) -> str:
    visible = _INVISIBLE.sub("", unicodedata.normalize("NFKC", name))
    return " ".join(visible.casefold().rstrip(".。").split())


def _rows(
    lines: Iterable[str], above: int, delimiter: str, keys: list[str], columns: Sequence[str]
) -> Iterator[Row]:
    places = {column: keys.index(_key(column)) for column in columns if _key(column) in keys}
    width, last = len(keys), above
    lines, raw = tee(lines)
    reader = _reader(lines, delimiter=delimiter)
    for cells in reader:
        line, last, error = last + 1, above + reader.line_num, None
        taken = list(islice(raw, last + 1 - line))
        is_blank = "".join(cells).strip() in ("", "```")
        if is_blank or (_key(cells[0]) == keys[0] and list(map(_key, cells[:width])) == keys):
            continue
        if "".join(cells[width:]).strip():
            error = (
                f"the row has {len(cells)} cells and the header {width}: "
                f"put quotes around a value that contains {delimiter!r}"
            )
        try:
            if last > line:
                next(_reader(taken, delimiter=delimiter, strict=True))
        except csv.Error:
            error = f"a quote is not closed, so the lines up to {last} ran together"
        cells += [""] * (width - len(cells))
        named = dict.fromkeys(columns, "")
        for column, place in places.items():
            cell = cells[place].strip()
            named[column] = cell[1:].lstrip() if cell[:1] == "'" and _FORMULA.match(cell) else cell
        yield Row(line, named, error, delimiter)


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
