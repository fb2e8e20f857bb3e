"""A suite as a file, so that it can live in git or a spreadsheet: JSON Lines or CSV."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import fields
from enum import StrEnum
from pathlib import Path
from typing import Any, BinaryIO

from tidegauge.errors import InputError
from tidegauge.files.records import read_records
from tidegauge.files.saved import unpacked
from tidegauge.files.table import Row, read_table, write_table
from tidegauge.files.times import date_orders, settled
from tidegauge.suites.case import Case, read_cases
from tidegauge.traces.fields import as_text
from tidegauge.traces.trace import Expected

_ASKED = ("case", "input", "messages", "as_of", "from_trace")
_EXPECTED = tuple(each.name for each in fields(Expected))
LISTS = ("messages", *(each.name for each in fields(Expected) if each.default == ()))
# What can only be meant as JSON. A pattern such as [A-Z]+ or ["']x is not.
_MEANT_AS_JSON = re.compile(r"""\[\s*(\{|["'“„]\s*\w)""")
# A table's reader trims cells, and spreadsheets and git rewrite these characters.
_FRAGILE = re.compile(r"\A\s|\s\Z|\A\Z|[\x00-\x08\x0b-\x1f]")


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"

    @classmethod
    def of(cls, path: Path) -> "Format":
        is_table = path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))
        return cls.CSV if is_table else cls.JSONL


def read_suite_file(path: Path) -> list[dict[str, Any]]:
    """Its cases as they were written. One that is not valid is an error that names its line."""
    try:
        with unpacked(io.BytesIO(path.read_bytes())) as stream:
            found = _rows(stream) if Format.of(path) is Format.CSV else _records(stream)
            items = [_checked(line, item) for line, item in found]
        if not read_cases(items):
            raise InputError("the file holds no cases", "empty_file")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}", "unreadable_file") from None
    except InputError as error:
        raise InputError(f"{path}: {error}", error.code) from None
    return items


def suite_text(cases: Iterable[Case], form: Format) -> str:
    """In order of name, so that a file's history shows only what changed."""
    items = [case.plain() for case in sorted(cases, key=lambda case: case.case)]
    if form is Format.JSONL:
        return "".join(f"{_json(_in_order(item))}\n" for item in items)
    rows = [item | item.get("expected", {}) for item in items]
    used = {"case", "input"}.union(*rows)
    columns = [name for name in (*_ASKED, *_EXPECTED) if name in used]
    text = io.StringIO(newline="")
    write_table(text, columns, ([cell_of(name, row.get(name)) for name in columns] for row in rows))
    return f"\ufeff{text.getvalue()}"  # Without the mark, Excel does not take it for UTF-8.


def cell_of(column: str, value: object) -> str:
    """Text as it is, unless it would be read back as something else: then as a JSON string."""
    if value is None:
        return ""
    if column in LISTS and not isinstance(value, str):
        return _json(value)
    text = as_text(value)
    return _json(text) if _needs_quotes(column, text) else text


def value_of(column: str, cell: str) -> Any:
    """Plain text stays text, which stands for a list of one where a list is expected."""
    parsed = _parsed(cell)
    if isinstance(parsed, str):
        return parsed if _needs_quotes(column, parsed) else cell
    if not _is_structure(column, cell):
        return cell
    if parsed is None:
        raise InputError(f'{cell[:60]!r} is not valid JSON: write a list like ["one", "two"]')
    return parsed


def _needs_quotes(column: str, text: str) -> bool:
    if isinstance(inner := _parsed(text), str):
        return text != text.strip() or _needs_quotes(column, inner)
    return bool(_FRAGILE.search(text)) or _is_structure(column, text)


def _is_structure(column: str, text: str) -> bool:
    if column == "tools" and text.startswith("{"):
        return True
    return column in LISTS and (isinstance(_parsed(text), list) or bool(_MEANT_AS_JSON.match(text)))


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _in_order(item: dict[str, Any]) -> dict[str, Any]:
    given = item.get("expected", {})
    expected = {name: given[name] for name in _EXPECTED if name in given}
    return item | {"expected": expected} if expected else item


def _checked(line: int, item: Any) -> Any:
    try:
        read_cases([item])
    except InputError as error:
        cause = str(error).removeprefix("case 1: ")
        raise InputError(f"line {line}: {cause}", error.code) from None
    return item


def _records(stream: BinaryIO) -> Iterator[tuple[int, Any]]:
    for record in read_records(stream):
        if record.error:
            raise InputError(f"line {record.line}: {record.error}", "invalid_case")
        yield record.line, record.value


def _rows(stream: BinaryIO) -> Iterator[tuple[int, Any]]:
    optional = (*_ASKED[1:], *_EXPECTED, *(f"expected.{name}" for name in _EXPECTED))
    try:
        rows = list(read_table(stream, ["case"], optional, only=True))
    except InputError as error:
        if error.code != "unknown_column":
            raise
        known = ", ".join((*_ASKED, *_EXPECTED))
        raise InputError(f"{error}; a suite has only {known}", error.code) from None
    # A spreadsheet saves dates in its own order, which only the column as a whole shows.
    orders = date_orders((row.line, row.cells["as_of"]) for row in rows)
    return ((row.line, _item(row, orders)) for row in rows)


def _item(row: Row, orders: Set[str]) -> dict[str, Any]:
    if row.error:
        raise InputError(f"line {row.line}: {row.error}", "invalid_case")
    given: dict[str, Any] = {}
    for column in filter(row.cells.get, row.cells):
        name = column.removeprefix("expected.")
        if name in given:
            raise InputError(f"line {row.line}: give {name} or {column}, not both", "invalid_case")
        given[name] = row.count(column) if name == "max_calls" else _value(row, column, name)
    if "as_of" in given:
        given["as_of"] = settled(given["as_of"], orders)
    expected = {name: given.pop(name) for name in _EXPECTED if name in given}
    return given | {"expected": expected} if expected else given


def _value(row: Row, column: str, name: str) -> Any:
    try:
        return value_of(name, row.cells[column])
    except InputError as error:
        raise InputError(f"line {row.line}, column {column}: {error}", "invalid_case") from None
