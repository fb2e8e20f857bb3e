"""A file of JSON objects that must all fit one model."""

from typing import BinaryIO, TypeVar

from pydantic import BaseModel, ValidationError

from tidegauge.errors import InputError, explain
from tidegauge.files.records import read_records

Row = TypeVar("Row", bound=BaseModel)


def read_rows(stream: BinaryIO, model: type[Row]) -> list[tuple[int, Row]]:
    """Each row with its line. The first that does not fit is an error."""
    rows = []
    for record in read_records(stream):
        if record.error or not isinstance(record.value, dict):
            raise InputError(f"line {record.line}: {record.error or 'a row must be a JSON object'}")
        try:
            given = {key.strip().lower(): value for key, value in record.value.items()}
            rows.append((record.line, model.model_validate(given)))
        except ValidationError as error:
            raise InputError(f"line {record.line}: {explain(error.errors())}") from error
    if not rows:
        raise InputError("the file holds no rows", "empty_file")
    return rows
