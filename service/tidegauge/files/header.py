"""Finding a table's header, and its delimiter, among the first lines of a file."""

import csv
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tidegauge.errors import InputError

_DELIMITERS = ",;\t|"


@dataclass(frozen=True, slots=True)
class Header:
    """A row of column names, which ends on line `line`."""

    line: int
    delimiter: str
    names: tuple[str, ...]
    keys: tuple[str, ...]

    def places(self, column: str) -> list[int]:
        wanted = name_key(column)
        return [place for place, key in enumerate(self.keys) if key == wanted]

    def is_repeated_by(self, cells: Sequence[str]) -> bool:
        return (
            len(cells) >= len(self.keys)
            and name_key(cells[0]) == self.keys[0]
            and tuple(map(name_key, cells[: len(self.keys)])) == self.keys
        )


def name_key(name: str) -> str:
    """What is left of a column's name without its case, padding and word separators."""
    words = "".join(unicodedata.normalize("NFKC", name).casefold().split())
    return words.replace("_", "").replace("-", "").lstrip("\ufeff'#")


def find_header(lines: Sequence[str], required: Sequence[str], optional: Sequence[str]) -> Header:
    """The first row that names the most of these columns. It must name each required one once."""

    def fit(header: Header) -> tuple[int, int]:
        found = [sum(bool(header.places(name)) for name in kind) for kind in (required, optional)]
        return (found[0], found[1]) if any(found) else (-1, len(header.names))

    header = max(_candidates(lines), key=fit, default=None)
    if header is None:
        raise InputError(f"the table is empty: it needs the columns {', '.join(required)}")
    found = ", ".join(repr(name[:40]) for name in header.names[:30])
    if missing := [column for column in required if not header.places(column)]:
        raise InputError(
            f"the table has no column {', '.join(map(repr, missing))}; "
            f"line {header.line} has {found}",
            "missing_column",
        )
    if doubled := [column for column in (*required, *optional) if len(header.places(column)) > 1]:
        raise InputError(
            f"the table has the column {doubled[0]!r} twice; line {header.line} has {found}",
            "doubled_column",
        )
    return header


def _candidates(lines: Sequence[str]) -> Iterator[Header]:
    """Each line as each delimiter would split it, the finest split first."""
    for start in range(len(lines)):
        splits = []
        for delimiter in _DELIMITERS:
            reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
            names = [name.strip() for name in next(reader)]
            while names and not names[-1]:
                names.pop()
            if names:
                keys = tuple(map(name_key, names))
                splits.append(Header(start + reader.line_num, delimiter, tuple(names), keys))
        yield from sorted(splits, key=lambda header: -len(header.names))
