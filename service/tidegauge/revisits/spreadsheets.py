"""Tables for teams that label in a spreadsheet, and for samples that were drawn elsewhere."""

import io
from collections import Counter
from collections.abc import Mapping
from typing import BinaryIO

from sqlalchemy import Connection

from tidegauge.config import Settings
from tidegauge.errors import InputError
from tidegauge.files.records import Record
from tidegauge.files.table import Row, read_table, write_table
from tidegauge.ingest.rebuild import contents
from tidegauge.revisits.revisit import Item, Revisit, items_of
from tidegauge.stats.survey import Unit

_FILLED_IN = ("verdict", "layer", "labeller", "labeller_kind", "comment")
_CELL_LIMIT = 32_000  # A spreadsheet spills a longer cell into the next row.
_OUTCOMES = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_MISSING = ("", "na", "n/a", "nan", "null", "unsure")


def export_sheet(connection: Connection, revisit: Revisit, settings: Settings) -> str:
    """In the queue's order, and blind: with no stratum, automatic verdict or judge's score."""
    drawn = items_of(connection, revisit.id)
    shown = contents(connection, [item.trace_id for item in drawn], settings)
    rows = []
    for item in drawn:
        if content := shown.get(item.trace_id):
            texts = (_fitted(text) for text in (content.input, content.output, content.evidence))
            blanks = [None] * len(_FILLED_IN)
            rows.append([item.number, item.trace_id, *texts, *blanks, content.digest])
    sheet = io.StringIO()
    sheet.write("\ufeff")  # Without it, Excel does not read UTF-8.
    columns = "item", "trace_id", "input", "output", "evidence", *_FILLED_IN, "content"
    write_table(sheet, columns, rows)
    return sheet.getvalue()


def read_sheet(
    stream: BinaryIO, drawn: list[Item], defaults: Mapping[str, str | None]
) -> list[Record]:
    """The rows that have a verdict, as labels. `defaults` fill in empty cells."""
    by_number = {str(item.number): item.trace_id for item in drawn}
    ids, records = set(by_number.values()), []
    for row in read_table(stream, ("trace_id", "verdict"), ("item", "content", *_FILLED_IN[1:])):
        label = dict(defaults) | {name: cell for name, cell in row.cells.items() if cell}
        # A spreadsheet turns an id like 00123 into a number. The digest still vouches for the row.
        if label.get("trace_id") not in ids and "content" in label:
            label["trace_id"] = by_number.get(row.cells["item"], label.get("trace_id"))
        if "verdict" in label or row.error:
            records.append(Record(row.line, {k: v for k, v in label.items() if v}, row.error))
    if not records:
        raise InputError("no row has a verdict", "empty_file")
    return records


def read_sample(
    stream: BinaryIO, outcome: str, domain: tuple[str, str] | None = None
) -> tuple[list[Unit], dict[str, int]]:
    """The units, and each stratum's size. `domain` is a column and the value that it must have."""
    units, sizes, stated = [], dict[str, int](), set[bool]()
    required = ["stratum", "stratum_size", outcome, *(domain[:1] if domain else ())]
    for row in read_table(stream, required, ["sample_rate"]):
        size, stratum = row.count("stratum_size"), row.name("stratum")
        if not stratum:
            raise InputError(f"line {row.line}, column stratum: the cell is empty")
        if sizes.setdefault(stratum, size) != size:
            raise InputError(f"line {row.line}: {stratum!r} has sizes {sizes[stratum]} and {size}")
        stated.add(bool(row.cells["sample_rate"]))
        if len(stated) > 1:
            raise InputError(
                f"line {row.line}, column sample_rate: give it in every row or in none"
            )
        rate = row.number("sample_rate") if row.cells["sample_rate"] else 1.0
        if not 0 < rate <= 1:
            raise InputError(f"line {row.line}, column sample_rate: must be over 0 and at most 1")
        is_in = domain is None or row.name(domain[0]) == domain[1].casefold()
        units.append(Unit(stratum, _event(row, outcome), rate, is_in))
    if not units:
        raise InputError("the table has no rows", "empty_file")
    for stratum, rows in Counter(unit.stratum for unit in units).items():
        if rows > sizes[stratum]:
            raise InputError(f"{stratum!r} has {rows} rows, but its size is {sizes[stratum]}")
    return units, sizes


def _event(row: Row, column: str) -> bool | None:
    cell = row.cells[column].lower()
    if cell in _OUTCOMES or cell in _MISSING:
        return _OUTCOMES.get(cell)
    if (number := row.number(column)) in (0, 1):
        return bool(number)
    raise InputError(f"line {row.line}, column {column}: must be 0 or 1, or empty for no response")


def _fitted(text: str | None) -> str | None:
    return text if text is None or len(text) <= _CELL_LIMIT else f"{text[:_CELL_LIMIT]}… [cut]"
